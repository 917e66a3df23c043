"""Pure planning of video imports: clip alignment with a GPX track, and frame sampling along the route."""
