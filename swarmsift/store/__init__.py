"""Datasets, jobs and their leases in SQL."""
