"""Benchmarks that are a few lines of YAML round a program's own build and run commands."""
