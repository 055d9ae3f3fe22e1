"""Where the `tuner` command starts."""

import sys

_MAX_NEW_OBJECTS = 20_000  # between two collections


def main() -> int:
    try:
        import atexit
        import gc

        from tuner.cli.main import main as run_command

        # Most objects are the libraries' own and live to the end, so looking at them is wasted.
        gc.set_threshold(_MAX_NEW_OBJECTS)
        atexit.register(gc.freeze)
        return run_command()
    except KeyboardInterrupt:  # before the command has its own handler
        print("tuner: interrupted", file=sys.stderr)
        return 130


if __name__ == "__main__":
    raise SystemExit(main())
