from pathlib import Path

from tuner.source.tree import includers_of


def includers(header, files):
    for name, included in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("".join(f'#include "{header}"\n' for header in included.split()))
    [(_, found)] = includers_of(Path.cwd(), [Path(header)])
    return sorted(map(str, found))


def test_includers_are_followed_through_other_headers_and_around_a_cycle(folder):
    files = {"a.h": "", "b.h": "a.h c.h", "c.h": "b.h", "x/m.cpp": "../c.h", "other.cpp": "z.h"}
    assert includers("a.h", files) == ["b.h", "c.h", "x/m.cpp"]


def test_of_several_namesakes_the_nearest_that_fit_are_meant(folder):
    files = {"a/inc/t.h": "", "b/inc/t.h": "", "a/src/m.cpp": "t.h", "b/src/m.cpp": "t.h"}
    files |= {"b/named.cpp": "a/inc/t.h", "top.cpp": "inc/t.h"}
    assert includers("a/inc/t.h", files) == ["a/src/m.cpp", "b/named.cpp", "top.cpp"]
