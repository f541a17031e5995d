"""python -m engine info|disasm|run."""
