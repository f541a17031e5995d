"""What a benchmark is written with, and running one point of it."""
