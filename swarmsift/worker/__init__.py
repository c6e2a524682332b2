"""Claims jobs, runs them and saves their results, embedded or under Celery."""
