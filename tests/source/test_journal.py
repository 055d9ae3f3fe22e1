from pathlib import Path

import pytest

from tuner.cli.main import main
from tuner.io import files
from tuner.source import journal

pytestmark = pytest.mark.usefixtures("folder")

FILES = [Path(name) for name in ("a.h", "b.h", "c.h")]


@pytest.fixture
def cut_short(folder, monkeypatch):
    put = files.put_in_place

    def crash(draft, file):
        if file.name == "b.h":
            raise KeyboardInterrupt
        put(draft, file)

    for file in FILES:
        file.write_text("old")
    with monkeypatch.context() as patch:
        patch.setattr(files, "put_in_place", crash)
        with pytest.raises(KeyboardInterrupt):
            journal.replace_together(dict.fromkeys(FILES, b"new"))
    assert [file.read_text() for file in FILES] == ["new", "old", "old"]


def test_the_next_command_completes_the_edit(cut_short):
    assert main(["scan", "."]) == 0
    assert {file: file.read_text() for file in Path().iterdir()} == dict.fromkeys(FILES, "new")


def test_a_file_edited_since_is_not_overwritten(cut_short, caplog):
    FILES[1].write_text("mine")
    journal.recover()
    assert [file.read_text() for file in sorted(Path().iterdir())] == ["new", "mine", "new"]
    assert "b.h: it or its draft has changed" in caplog.text


@pytest.mark.parametrize(("text", "cause"), [('{"format": 2}', "format is 2"), ("[", "delete it")])
def test_a_journal_that_cannot_be_read_is_refused(text, cause, capsys):
    journal.JOURNAL.write_text(text)
    assert main(["scan", "."]) == 2
    assert cause in capsys.readouterr().err
