"""The parts of `tuner nightly`, which `session/nightly.py` puts together."""
