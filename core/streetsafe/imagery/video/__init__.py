"""Video clip input: frames, start times and embedded GPS telemetry."""
