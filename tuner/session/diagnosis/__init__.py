"""The parts of `tuner doctor`: its findings, its real run, and the file of `--report`."""
