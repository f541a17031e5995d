"""Routines, shared by all memory handlers, that check addresses and move data."""
