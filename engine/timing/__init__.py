"""The timing model: it consumes instruction classes and addresses, never values."""
