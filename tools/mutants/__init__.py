"""How many removed barriers, waits, fences and s_nops the checker notices."""
