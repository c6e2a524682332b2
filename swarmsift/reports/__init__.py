"""Self-contained HTML pages for jobs and comparisons."""
