"""Wave state, device memory, instruction handlers and functional execution."""
