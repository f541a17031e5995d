"""Whole-number division that rounds up."""


def divide_up(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, step: int) -> int:
    return divide_up(value, step) * step
