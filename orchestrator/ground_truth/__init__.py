"""Kernel times measured on hardware: reading them, and matching them to points."""

from orchestrator.ground_truth.measurements import GroundTruth, Measurement
from orchestrator.ground_truth.reader import load_ground_truth

__all__ = ["GroundTruth", "Measurement", "load_ground_truth"]
