#!/bin/sh
# Tune an SVM to find the smaller of two classes, with ISSA-SVM. Usage: anomaly-detection.sh [FILE]
set -eu
URL=${SWARMSIFT_URL:-localhost:8000}
FILE=${1:-wdbc.csv}

curl -sS --fail-with-body -F "file=@$FILE" "$URL/v1/select?wait=300" \
  --form-string 'spec={"optimizer": "issa", "metric": "g_mean", "iterations": 10}' |
  jq '.result | {anomaly: .positive_label, parameters, metrics: (.metrics | {recall, precision, g_mean})}'
