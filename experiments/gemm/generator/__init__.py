"""From a solution's options to a kernel's source and machine code."""
