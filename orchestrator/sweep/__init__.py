"""Expanding a grid into points, and seeing each through to its row."""
