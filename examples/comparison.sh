#!/bin/sh
# Compare three optimizers on the same splits and budget. Usage: comparison.sh [FILE]
set -eu
URL=${SWARMSIFT_URL:-localhost:8000}
FILE=${1:-wdbc.csv}

dataset=$(curl -sS --fail-with-body -F "file=@$FILE" "$URL/v1/datasets" | jq -r .id)
curl -sS --fail-with-body "$URL/v1/comparisons?wait=600" -d '{
  "dataset_ids": ["'"$dataset"'"],
  "optimizers": ["imfo", "qpaco", "random"],
  "runs": 3,
  "spec": {"max_evaluations": 300, "validation": {"test_size": 0.3}}
}' | jq '[.summary.results[] | {optimizer, accuracy: .measures.accuracy.mean, columns: .measures.n_features.mean}]'
