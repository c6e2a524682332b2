"""The search methods, and the handle through which they score candidates."""
