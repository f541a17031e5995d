"""Watching a launch, in compiled code."""
