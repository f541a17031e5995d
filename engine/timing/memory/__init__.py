"""The blocks that compute units share, from L2 to HBM."""
