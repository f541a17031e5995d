"""What explains a time: the counters, and the cost of each instruction."""
