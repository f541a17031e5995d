"""The engine's commands: hipcc, exec, run, info and disasm."""
