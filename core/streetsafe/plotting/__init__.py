"""Charts, maps and overlays, in one palette."""
