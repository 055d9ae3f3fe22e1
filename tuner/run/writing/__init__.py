"""Write constants back, record them, and hold the sources to their records."""
