"""Tables in memory: reading them, their targets, their splits and their encoding as numbers."""
