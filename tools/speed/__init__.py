"""How fast wavesweep itself is. docs/speed.md explains the figures."""
