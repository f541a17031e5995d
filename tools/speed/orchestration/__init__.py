"""The cost of running a sweep."""
