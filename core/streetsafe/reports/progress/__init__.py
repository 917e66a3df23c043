"""The progress report on an adopted programme."""
