"""Read timings from wherever they are, and calibrate the cost model on them."""
