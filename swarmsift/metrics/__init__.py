"""One metric a file, and the intervals that all of them get."""
