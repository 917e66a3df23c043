"""Background jobs: each runs a workflow in a subprocess, with progress, cancellation and resumption."""
