"""Finds races, missing waits, missing wait states and uninitialised data: see docs/checking.md."""
