"""What a kernel's code tells without being run."""
