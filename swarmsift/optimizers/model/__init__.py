"""The model that users get: a scikit-learn pipeline, its fast predictions and its exports."""
