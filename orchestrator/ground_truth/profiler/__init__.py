"""The launches that a profiler has recorded, and matching them with simulated ones."""
