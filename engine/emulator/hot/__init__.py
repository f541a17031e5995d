"""The second tier: stretches of a hot kernel, each compiled whole from the same definitions."""
