"""Measuring what each instruction of a timed launch costs, and taking a cost away.

The model reaches all this by address, so launches without a meter neither run nor compile it.
"""
