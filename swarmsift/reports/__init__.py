"""Results for people to read: self-contained HTML pages, and text for a terminal."""
