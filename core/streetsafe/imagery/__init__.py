"""Image input: file discovery, decoding, EXIF, corrections, panoramas, video and imagery providers."""
