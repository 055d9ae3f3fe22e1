"""Time a scan beside one regular expression, and count how much of that one's finds it has.

The expression shares no code with the scanner. It knows one-line constants with a plain number.
"""

import re
import sys
import time
from pathlib import Path

from tuner.session.workspace import scan
from tuner.source import languages, tree

NOT_CODE = re.compile(rb'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', re.DOTALL)
NUMBER = rb"\(?(0[xX][0-9a-fA-F]+|[1-9]\d*|0)[uUlL]*\)?"
PLAIN = re.compile(
    rb"^[ \t]*(?:#[ \t]*define[ \t]+(\w+)[ \t]+%s[ \t\r]*$|(?:\w+ +)*const(?:expr)? +(?:[\w:]+ +)*"
    rb"(?:int|long|short|unsigned|[\w:]*(?:size|int\d+)_t) +(\w+) *= *%s *;)" % (NUMBER, NUMBER),
    re.MULTILINE,
)


def plain_constants(file: Path) -> set[tuple[Path, str, int]]:
    found = PLAIN.findall(NOT_CODE.sub(b"\t", file.read_bytes().replace(b"\\\n", b" ")))
    return {(file, (a or c).decode(), int(b or d, 0)) for a, b, c, d in found}


def main() -> None:
    for folder in map(Path, sys.argv[1:] or ["/usr/include/eigen3", "/usr/include"]):
        files = [
            f for f in tree.source_files(folder) if languages.is_cpp(f) and not f.is_symlink()
        ]
        start = time.process_time()
        expected = {each for file in files for each in plain_constants(file)}
        middle = time.process_time()
        found = [constant for constant in scan(files) if constant.likely]
        seconds = time.process_time() - middle
        missed = expected - {(f.site.file, f.site.name, f.definition.value) for f in found}
        size = sum(file.stat().st_size for file in files)
        print(
            f"{folder}: {len(files):,} files, {size / 1e6:.0f} MB, "
            f"{len(found):,} constants; {len(files) / seconds:.0f} files a CPU second, "
            f"{seconds / (middle - start):.1f}x the expression's time; "
            f"missed {len(missed)} of its {len(expected):,}"
        )
        for file, name, value in sorted(missed)[:5]:
            print(f"  {file}: {name} = {value}")


if __name__ == "__main__":
    main()
