"""One search method a file, named as users call it."""
