"""Plumbing that every other part may use. It knows nothing of GPUs."""
