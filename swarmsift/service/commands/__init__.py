"""The `select` subcommand: in this process, or against a service."""
