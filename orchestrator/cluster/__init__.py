"""Running points on Ray actors."""
