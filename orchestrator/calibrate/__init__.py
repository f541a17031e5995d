"""Fitting GPU parameters to measured times."""
