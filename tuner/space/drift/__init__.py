"""Compare a port's plans with those of its C++, where the space's twins lead to that."""
