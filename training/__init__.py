"""Training pipelines that generate `models/` and `data/`. Not part of the installed package."""
