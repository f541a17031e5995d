"""Seeded kernels with uneven work, phases and locality, on which sampling is checked."""
