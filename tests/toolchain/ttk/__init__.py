"""A stand-in for the test kit. `tests/toolchain/kit.py` installs it, and lists its settings."""
