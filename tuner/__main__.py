"""Where the `tuner` command starts."""

import sys


def main() -> int:
    try:
        from tuner.cli.main import main as run_command

        return run_command()
    except KeyboardInterrupt:  # before the command has its own handler
        print("tuner: interrupted", file=sys.stderr)
        return 130


if __name__ == "__main__":
    raise SystemExit(main())
