"""Cross-validated predictions for batches of candidates, and the metrics over them."""
