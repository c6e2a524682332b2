"""Turns a file into a table, or says why it cannot."""
