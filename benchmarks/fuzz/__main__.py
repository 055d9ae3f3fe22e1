"""Run each target in a process of its own, and exit 1 if any had a find."""

import argparse
import multiprocessing
import pkgutil
import tempfile
from pathlib import Path

from benchmarks.fuzz._campaign import fuzz


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [module.name for module in modules if not module.name.startswith("_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(known))
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time, for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the corpus for next time")
    options = parser.parse_args()
    if strangers := set(options.targets) - set(known):
        parser.error(f"unknown target {min(strangers)!r}; known: {', '.join(known)}")

    failed = False
    for name in options.targets or known:
        with tempfile.TemporaryDirectory() as scratch:
            corpus = (options.keep or Path(scratch)).absolute() / name
            arguments = (name, options.seconds, options.seed, corpus, Path(scratch))
            process = multiprocessing.get_context("fork").Process(target=fuzz, args=arguments)
            process.start()
            process.join()
        failed |= process.exitcode != 0
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
