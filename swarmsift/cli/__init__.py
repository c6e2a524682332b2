"""The `swarmsift` command."""
