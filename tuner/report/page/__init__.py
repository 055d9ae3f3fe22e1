"""One HTML page over stored runs."""
