#!/bin/sh
# Installs `gather` in $TUNER_PREFIX, with the constants that tiling.py holds now.
set -eu
: "${TUNER_PREFIX:?must name the folder to install in}"
prefix=$(mkdir -p "$TUNER_PREFIX" && cd "$TUNER_PREFIX" && pwd)
cd "$(dirname "$0")"

cxx=${CXX:-g++}  # used unquoted, as it may be several words
eigen=${EIGEN3_INCLUDE_DIR:-/usr/include/eigen3}
# A fused multiply-add would move the edge at which Eigen runs inline.
flags="-std=c++17 -O2 -DNDEBUG -ffp-contract=off -pthread"
objects=.tuner-objects

missing() {
  echo "embedding_shard needs $1: apt install g++ libeigen3-dev" >&2
  exit 1
}
version=$($cxx --version 2>/dev/null) || missing "a C++ compiler, and $cxx does not run"
[ -f "$eigen/unsupported/Eigen/CXX11/Tensor" ] || missing "Eigen's headers, and $eigen has none"

mkdir -p $objects
"${TUNER_PYTHON:-python3}" - >$objects/constants.cc <<'PYTHON'
import re
import runpy
import sys
from pathlib import Path

# Not imported: cached bytecode can hide a literal that was rewritten within the same second.
tiling = runpy.run_path("tiling.py")
costs, Workload, most = tiling["costs"], tiling["Workload"], 2**63 - 1
print('#include "../constants.h"\nconst Costs kCosts[] = {')
try:
    for up_to in sorted({most, *(size for name, size in tiling.items() if name.endswith("UpTo"))}):
        if (own := costs(Workload(up_to, 1, row_floats=1))) != costs(Workload(up_to, most, row_floats=most)):
            raise ValueError("the gather takes a rule only by total")
        print(f"    {{{up_to}, {own[0]}, {own[1]}}},")
except ValueError as error:
    sys.exit(f"tiling.py: {error}")
print("};")
for declaration, name in re.findall(r"extern (.* (\w+));", Path("constants.h").read_text()):
    print(f"{declaration}{{{tiling[name]}}};")
PYTHON

# No value reaches these objects, so they serve every candidate. They go by content, since a
# copy's file times say little.
for unit in sharder gather; do
  inputs=$({ echo "$cxx $version $flags $eigen"; cat $unit.cc ./*.h; } | cksum)
  if [ ! -f $objects/$unit.o ] || [ "$inputs" != "$(cat $objects/$unit.sum 2>/dev/null)" ]; then
    rm -f $objects/$unit.sum  # a build that is cut short must not leave a trusted object
    $cxx $flags -isystem "$eigen" -c $unit.cc -o $objects/$unit.o
    echo "$inputs" >$objects/$unit.sum
  fi
done

$cxx $flags $objects/gather.o $objects/sharder.o $objects/constants.cc -o "$prefix/gather"
