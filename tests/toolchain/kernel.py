"""A space whose program only tells the stand-in profiler what it launched."""

from pathlib import Path

NAME = "Scale_0123456789abcdef0123456789abcdef_high_performance_0"
_PROGRAM = """\
tile=$(sed -n 's/.*TILE = \\(.*\\);/\\1/p' "$TUNER_PREFIX/tile.h")
n=$1 name={name} blocks=4 device=$TUNER_DEVICE mhz=1800 check=right
case $tile in 2) time=${{n}}0.01 ;; *) time=$((n * 15)).01 ;; esac
{quirk}
for launch in 1 2 3; do
    echo "Cast_0123456789abcdef0123456789abcdef 1 1 $device"
    echo "$name $time $blocks $device $mhz"
done >>"${{STAND_IN_LAUNCHES:-/dev/null}}"
echo "time_us=$time"
echo "check=$check"
"""


def npu_space(quirk="", values=(1, 2), sizes=(1,), timer=None, top="", build="", tables=""):
    """TILE is 1, and 2 is the fastest. `quirk` is shell that may change what is launched."""
    Path("repo").mkdir(exist_ok=True)
    Path("repo/tile.h").write_text("constexpr int TILE = 1;\nint tile() { return TILE; }\n")
    Path("repo/run.sh").write_text(_PROGRAM.format(name=NAME, quirk=quirk))
    workloads = ", ".join(f"{{ n = {n} }}" for n in sizes)
    Path("scale.toml").write_text(
        f"""backend = "npu"\nworkloads = [{workloads}]\n{top}
[constants.TILE]\nvalues = {list(values)}\nfile = "repo/tile.h"
[command]\nsource = "repo"\nrun = "sh run.sh {{n}}"
build = '''{build}\ncp tile.h "$TUNER_PREFIX"'''
[npu]\nkernel = "Scale"\n{f'timer = "{timer}"' if timer else ""}\n{tables}"""
    )
    return Path("scale.toml")
