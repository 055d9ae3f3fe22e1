"""A private folder that goes when its user is done, or is killed."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tuner.backends.command import copies
from tuner.backends.command.process import SWEEP

PREFIX = "tuner-"

# It acts if our end of its pipe closes with no word. It ends the processes at home in the folder,
# as Ray's agents would linger for a minute. Others that write there take a moment to die. The
# subshell lives on where a killer takes our own children too.
_JANITOR = f"""trap '' HUP INT TERM
(read -r _ || for _ in 1 2; do sleep 1; {SWEEP}; chmod -R u+rwX "$2"; rm -rf "$2"; done); :"""


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[Path]:
    folder, null = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent)), subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR, "sh", f"HOME={folder}", folder],
        stdin=subprocess.PIPE,
        stdout=null,
        stderr=null,
        cwd="/",
        env={"PATH": os.environ.get("PATH", os.defpath)},
        start_new_session=True,
    ) as janitor:
        assert janitor.stdin is not None
        try:
            yield folder
        finally:
            copies.remove(folder)
            with suppress(OSError):
                os.write(janitor.stdin.fileno(), b"\n")
