#!/bin/sh
# Upload a table and get its result in one call. Usage: one-call.sh [FILE]
set -eu
URL=${SWARMSIFT_URL:-localhost:8000}
FILE=${1:-wdbc.csv}

curl -sS --fail-with-body -F "file=@$FILE" "$URL/v1/select?wait=120" |
  jq '.result | {selected: .features.selected, parameters, metrics: (.metrics | {accuracy, f_measure, g_mean})}'
