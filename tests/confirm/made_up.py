"""Real processes that print made-up times, so that a test knows the truth and a seed repeats."""

from pathlib import Path

import tomlkit

from tests.backends.command.project import write

# The generator's state passes from one process to the next in a file.
_PROGRAM = """
function uniform() { return (state = state * 48271 %% 2147483647) / 2147483647 }
function normal(  sum, i) { for (i = 0; i < 12; i++) sum += uniform(); return sum - 6 }
function show(time) { printf "time_us=%%.4f\\n", time }
$1 == "#define" { value[$2] = $3 }
$1 == "luck" { luck = $2 }
END {
    getline state < file
    close(file)
    A = value["A"]; B = value["B"]
    if (building) print "luck", exp(spread * normal()); else { %s }
    printf "%%d\\n", state > file
}
"""


def made_up(program, a=(0, 1), b=(0,), luck=None, workloads=1, seed=0, **top):
    """Write `tile.toml`. `program` is awk that reads A, B, n and, if there are builds, `luck`."""
    state = Path("state").absolute()
    state.write_text(f"{1 + (seed + 1) * 1_234_567_891 % (2**31 - 2)}")
    header = "#define A 0\n#define B 0\nint sum = A + B;\n"
    write({"k.h": header, "bench.awk": _PROGRAM % program})
    awk = f"awk -v file='{state}' -f bench.awk"
    command = {"source": "tree", "run": f"exec {awk} -v n={{n}} k.h"}
    if luck is not None:
        command["build"] = (
            f"{{ grep define k.h; {awk} -v building=1 -v spread={luck} k.h; }} >built"
        )
        command["run"] = f"exec {awk} -v n={{n}} built"
    space = {
        "constants": {k: {"file": "tree/k.h", "values": [*v]} for k, v in (("A", a), ("B", b))},
        "workloads": [{"n": n} for n in range(workloads)],
        "command": command,
    }
    Path("tile.toml").write_text(tomlkit.dumps(space | top))
