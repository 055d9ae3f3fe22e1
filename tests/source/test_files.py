import os
import py_compile
import stat
import subprocess
import sysconfig
from pathlib import Path

import pytest

import tuner
from tests.support import python
from tuner.io import files
from tuner.records import Site
from tuner.source import edit, git

pytestmark = pytest.mark.usefixtures("folder")

FILE = Path("tiling.py")


@pytest.mark.parametrize("mode", [0o755, 0o600, 0o444])
def test_the_mode_is_kept(mode):
    FILE.write_text("A = 1\n")
    FILE.chmod(mode)
    tuner.set_constants(FILE, {"A": 2})
    assert (stat.S_IMODE(FILE.stat().st_mode), FILE.read_text()) == (mode, "A = 2\n")
    assert list(Path().iterdir()) == [FILE]


def test_a_symbolic_link_stays_one():
    Path("real.py").write_text("A = 1\n")
    FILE.symlink_to("real.py")
    tuner.set_constants(FILE, {"A": 2})
    assert FILE.is_symlink()
    assert Path("real.py").read_text() == "A = 2\n"


def test_a_reader_that_has_the_file_open_sees_the_old_one_whole():
    FILE.write_text("A = 1\n")
    with FILE.open() as reader:
        tuner.set_constants(FILE, {"A": 2})
        assert reader.read() == "A = 1\n"


def test_if_one_file_cannot_be_written_none_is():
    FILE.write_text("old")
    with pytest.raises(tuner.InputError, match="cannot be written"):
        files.replace({FILE: b"new", FILE / "under a file": b"new"})
    assert FILE.read_text() == "old"
    assert list(Path().iterdir()) == [FILE]


def test_a_new_interpreter_does_not_take_stale_bytecode():
    FILE.write_text("A = 1\n")
    before = FILE.stat()
    py_compile.compile(FILE, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    tuner.set_constants(FILE, {"A": 2})
    os.utime(FILE, ns=(before.st_atime_ns, before.st_mtime_ns))  # as if within the same second
    assert python("import tiling; print(tiling.A)") == "2\n"


def test_an_installed_package_is_never_written():
    target = Path(sysconfig.get_path("purelib"), "not_there.py")
    with pytest.raises(tuner.InputError, match="installed package"):
        files.replace({target: b""})
    assert not target.exists()


@pytest.mark.parametrize("source", [b"A = 1\n", b"B = 1\r\nA = 1\r\n", b"# \xff\x0c\nA = 1"])
def test_git_apply_takes_the_diff(source):
    subprocess.run(["git", "init", "--quiet"], check=True)
    file = Path("an op", "切 分.py")
    file.parent.mkdir()
    file.write_bytes(source)
    patch = git.unified(edit.prepare([(Site(file, "A"), 20)]))
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=patch, check=True)
    assert file.read_bytes() == source.replace(b"A = 1", b"A = 20")
