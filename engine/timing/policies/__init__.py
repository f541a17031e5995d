"""The shipped policies, each written as a user's file is. `compiler.py` compiles them."""
