"""What tests and benchmarks share: tables, and real servers on loopback."""
