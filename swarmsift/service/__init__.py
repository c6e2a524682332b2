"""The HTTP API, with a package for each resource, and the web page."""
