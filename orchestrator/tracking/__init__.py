"""Logging sweeps to MLflow, without ever holding one up."""
