"""/v1/datasets: uploaded tables."""
