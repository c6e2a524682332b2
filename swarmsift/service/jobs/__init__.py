"""/v1/jobs and /v1/select: searches, and what a finished one offers."""
