"""One handler for each kind of work. `swarmsift.worker.attempt.Handler` says what a handler must do."""
