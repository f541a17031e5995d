"""Typed values that write LLVM IR as Python evaluates them, and the compiler behind them."""
