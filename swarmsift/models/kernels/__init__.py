"""Compiled code that several models or rankers share."""
