"""Read and write files: bounded input, tables, and atomic replacement."""
