"""What all handlers share: their records, their view of a wave, and the operand layer."""
