#!/bin/sh
# Upload once, submit a job, poll it, then predict with its model. Usage: submit-and-poll.sh [FILE]
set -eu
URL=${SWARMSIFT_URL:-localhost:8000}
FILE=${1:-wdbc.csv}

dataset=$(curl -sS --fail-with-body -F "file=@$FILE" "$URL/v1/datasets" | jq -r .id)
job=$(curl -sS --fail-with-body "$URL/v1/jobs" -d '{"dataset_id": "'"$dataset"'", "max_features": 5}' | jq -r .id)

while status=$(curl -sS "$URL/v1/jobs/$job?wait=1" | jq -r .status); [ "$status" = queued ] || [ "$status" = running ]; do
  echo "$status" >&2
done

curl -sS --fail-with-body -F "file=@$FILE" "$URL/v1/jobs/$job/predict" | jq '{first_predictions: .predictions[:5]}'
