"""Connections to PostgreSQL, directly or through PgBouncer."""
