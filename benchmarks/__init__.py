"""Performance benchmarks. `docs/speed.md` lists the commands and the current results."""
