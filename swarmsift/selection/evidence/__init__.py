"""Why each column was kept or dropped: `features.ranking`."""
