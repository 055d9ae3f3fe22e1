"""Whatever is written, a compiler, Python and a JSON parser read back, and no other byte moves."""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from tests.backends.command.project import needs
from tests.source.spaces import space_of, write

pytestmark = pytest.mark.usefixtures("folder")

COUNT = 90
MODES = ["A", "B", "Ab"]
CPP = {
    "long": ["7", "-7", "0xFFL", "4 * 1024", "(1 << 5)", "1L << 12", "64 << 10", "07"],
    "double": ["0.5", "1e-3", "-1.50E+02", ".5", "2.", "0x1p-3"],
    "float": ["0.5f", "1e3F", "1.f"],
    "bool": ["true", "false", "1"],
    "const char*": ['"a"', 'R"(a)"', r'"\"\\"'],
    "Mode": ["Mode::A", "Mode :: Ab"],
}
PYTHON = {
    "long": ["7", "-0b1_0", "4 * 1024", "2 ** 5", "(1 << 12)"],
    "double": ["0.5", "1e-3", "1_0.0", "-.5"],
    "bool": ["True", "False"],
    "const char*": ["'a'", '"a"', "r'a'", r'"\"\\"'],
    "Mode": ["Mode.A"],
}
JSON = {"long": ["7"], "double": ["0.5", "1e-3"], "bool": ["true"], "const char*": ['"a"']}


def drawn(rng, kind, scope):
    match kind:
        case "long":
            return rng.choice(
                [1 << rng.randrange(50), rng.randint(-9, 9) * 1024, rng.getrandbits(40)]
            )
        case "double" | "float":
            return rng.choice([rng.uniform(-9, 9), 10.0 ** rng.randint(-30, 30), 0.0, 3.0])
        case "bool":
            return rng.random() < 0.5
        case "Mode":
            return f"Mode{scope}{rng.choice(MODES)}"
    return "x" + "".join(rng.choices("a '\"\\#/*{}(),;%$块", k=rng.randrange(6)))


def written(name, seed, literals, forms, whole, scope="::"):
    """Fill a file with constants, rewrite them all at once, and return their kinds and values."""
    rng = random.Random(seed)
    end = rng.choice(["\n", "\r\n"])
    lines, tables, kinds = [], {}, rng.choices([*literals], k=COUNT)
    for n, kind in enumerate(kinds):
        form, at = rng.choice(forms)
        lines.append(form.replace("TYPE", kind).replace("KEY", f"K{n}"))
        tables[f"K{n}"] = {"file": name, "values": [drawn(rng, kind, scope)]}
        tables[f"K{n}"] |= {"at": at.replace("KEY", f"K{n}")} if at else {}
    parts = whole.replace("LINES", "\n".join(lines)).replace("\n", end).split("@")
    olds = [*(rng.choice(literals[kind]) for kind in kinds), ""]
    Path(name).write_bytes("".join(map(str.__add__, parts, olds)).encode())
    values = {key: table["values"][0] for key, table in tables.items()}
    write(space_of(tables), **values)
    assert re.fullmatch(".+".join(map(re.escape, parts)), Path(name).read_bytes().decode())
    return list(zip(kinds, values.values(), strict=True))


@needs("c++")
def test_a_compiler_reads_back_every_kind():
    forms = [
        ("TYPE const KEY = @; // KEY = 1", None),
        ("#define KEY (@) /* KEY */", None),
        ('TYPE const KEY = first(@,\n  "KEY");', 'first({}, "KEY")'),
    ]
    whole = "enum class Mode { A, B, Ab };\nauto first(auto v, auto) { return v; }\nLINES\n"
    values = written("k.h", 1, CPP, forms, whole)
    tests = [
        f"{value.hex()}"
        if isinstance(value, float)
        else value
        if kind == "Mode"
        else json.dumps(value, ensure_ascii=False)
        for kind, value in values
    ]
    shown = (
        f'if (!same<{kind}>(K{n}, {text})) __builtin_puts("K{n}");'
        for n, ((kind, _), text) in enumerate(zip(values, tests, strict=True))
    )
    Path("main.cpp").write_text(
        '#include "k.h"\ntemplate <class T> bool same(T a, T b) { return a == b; }\n'
        "template <> bool same(const char* a, const char* b) { return !__builtin_strcmp(a, b); }\n"
        f'int main() {{ {"".join(shown)} __builtin_puts("end"); }}'
    )
    subprocess.run(["c++", "-std=c++20", "main.cpp"], check=True)
    assert subprocess.check_output("./a.out") == b"end\n"


def test_python_reads_back_every_kind():
    forms = [("KEY = @  # KEY = 1", None), ("KEY = dict(\n  vKEY=@,\n)['vKEY']", "vKEY = {}")]
    whole = "class Mode:\n  A, B, Ab = 'Mode.A', 'Mode.B', 'Mode.Ab'\nLINES\n"
    values, scope = written("k.py", 2, PYTHON, forms, whole, scope="."), {}
    exec(Path("k.py").read_bytes(), scope)
    assert [repr(scope[f"K{n}"]) for n in range(COUNT)] == [repr(value) for _, value in values]


def test_json_reads_back_every_kind():
    forms = [
        ('"KEY": {\n\t"v" : @\n},', '"KEY": {"v": {}}'),
        ('"KEY":{"v":@},', '"KEY": {\n"v": {}'),
    ]
    values = written("k.json", 3, JSON, forms, '{\nLINES\n"end": {}}')
    table = json.loads(Path("k.json").read_bytes())
    assert [repr(table[f"K{n}"]["v"]) for n in range(COUNT)] == [repr(v) for _, v in values]
