"""Application layer: one function per use case, shared by the pages, CLI commands and background jobs."""
