"""`tuner discover`: find what is worth tuning in a library, and write its spaces."""
