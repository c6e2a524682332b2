"""The metrics' compiled loops."""
