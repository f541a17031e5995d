"""Profiling launches: trying them out, finding what they cost, and what would help."""
