"""The cost of running a sweep, apart from simulating."""
