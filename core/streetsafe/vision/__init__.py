"""Computer vision: segmentation, variables, embeddings, photo quality classifiers and privacy blurring."""
