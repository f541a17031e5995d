"""Seeded random programs, run on the simulator and on the host and compared bit for bit."""
