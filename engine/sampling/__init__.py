"""Deciding which part of a launch to time, and extrapolating the rest."""
