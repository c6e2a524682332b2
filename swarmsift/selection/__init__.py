"""One job: its spec, plan, searches, validation and result."""
