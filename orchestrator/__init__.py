"""Sweeps: grids of points, run over Ray, stored as Parquet and tracked in MLflow."""
