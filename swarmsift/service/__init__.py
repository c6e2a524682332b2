"""What users call: the HTTP API, file readers and the command line."""
