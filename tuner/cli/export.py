"""Write a run's measurements as T4 results, which `tune --replay` and other tuners read."""

import argparse
import json
from pathlib import Path

from tuner.cli.common import Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_folder", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="gzipped if it ends in .gz (default: standard output)",
    )


def run(options: argparse.Namespace, out: Output) -> int:
    import gzip

    from tuner.io import files
    from tuner.report.export import export
    from tuner.report.text import counted

    document, file = export(options.run_folder), options.out
    if file is None:
        out.json(document)
        return 0
    data = f"{json.dumps(document)}\n".encode()
    data = gzip.compress(data, compresslevel=6, mtime=0) if file.suffix == ".gz" else data
    files.put_out(file, data)
    count, evidence = len(document["results"]), document["metadata"]["evidence"]
    if options.json:
        out.json({"file": str(file), "results": count, "evidence": evidence})
    else:
        out.text(f"wrote {file}: {counted(count, 'result')}, {evidence}")
    return 0
