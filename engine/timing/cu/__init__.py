"""The blocks of a compute unit."""
