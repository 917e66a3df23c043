"""Inference workflows: select a study's networks, and run them locally or on a Dask cluster."""
