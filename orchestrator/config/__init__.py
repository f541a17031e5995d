"""From sweep files and overrides to validated settings."""
