"""The survey web server. It runs in a separate process and serves only the survey."""
