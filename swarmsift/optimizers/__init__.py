"""The numeric core: tables in, results out."""
