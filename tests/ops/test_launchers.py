"""Each shipped space's own `build` and `run`, with the real compiler, on the stand-in for CANN."""

import contextlib
import functools
import os
import random
import re
import shlex
import shutil
import struct
import subprocess
import tempfile
import tomllib
from pathlib import Path

import pytest

import tuner
from tests.cann import FTRL, stand_in
from tests.support import lay_out_upstream, replace_text
from tests.toolchain.compiled import locked, run_folder
from tuner.backends.npu.proof import DevicePlan
from tuner.space.load import load_space

# Long enough that the harness checks them in several blocks, and of no round length.
LONG = {
    "apply_ftrl": {"shape": [1301, 1001], "dtype": "bfloat16"},
    "bincount": {"array_shape": [4_500_001], "size": 3, "dtype": "float32"},
    "mul_add": {"shape": [2, 1201, 1001], "dtype": "bfloat16"},
    "sdot": {"n": 6_710_000},
}
SHORT = {
    "apply_ftrl": {"shape": [64, 64], "dtype": "float32"},
    "bincount": {"array_shape": [100], "size": 10, "dtype": "float32"},
    "mul_add": {"shape": [3, 5, 7], "dtype": "float16"},
    "sdot": {"n": 39},
}
ENTRIES = {
    "apply_ftrl": "aclnnApplyFtrl",
    "bincount": "aclnnBincount",
    "mul_add": "aclnnMulAdd",
    "sdot": "asdBlasSdot",
}
BUILDS = {
    "apply_ftrl": "OPS_NN_BUILD",
    "bincount": "OPS_MATH_BUILD",
    "mul_add": "MINDIE_SD_BUILD",
    "sdot": "SIP_BUILD",
}
DEFAULTS = {"weights_shape": [0], "deterministic": False}
TILING = FTRL / "op_host/apply_ftrl_tiling.cpp"

each_op = pytest.mark.parametrize("op", ENTRIES)


class Bench:
    """The shipped workspace, and the back end's side of the contract."""

    def __init__(self, tmp_path_factory):
        self.root = tmp_path_factory.mktemp("launchers") / "my 算子"
        self.variables = stand_in(tmp_path_factory, self.root)
        self.home = Path(self.variables["ASCEND_HOME_PATH"])
        with contextlib.chdir(self.root):
            lay_out_upstream()
        # The build keeps each launcher's object here by its content, so workers can share them.
        self.scratch = run_folder(tmp_path_factory) / "launcher 算子"
        self.scratch.mkdir(exist_ok=True)
        self.space = functools.cache(self._space)
        self.built = functools.cache(self.prefix_of)

    def _space(self, op):
        return tomllib.loads((self.root / f"search_spaces/{op}.toml").read_text())

    def source(self):
        return shutil.copytree(self.variables["OPS_NN"], self._folder() / "copy")

    def build(self, op, source=None, **variables):
        prefix = self._folder()
        command = self.space(op)["command"]["build"]
        with locked(self.scratch / op):  # or two workers would both compile its launcher
            return prefix, self._shell(command, op, prefix, source or self.source(), variables)

    def prefix_of(self, op, source=None, **variables):
        prefix, done = self.build(op, source, **variables)
        assert (done.returncode, done.stderr) == (0, "")
        return prefix

    def run(self, op, fields, prefix=None, **variables):
        def word(match):
            value = (DEFAULTS | fields)[match[1]]
            values = value if isinstance(value, list) else [value]
            return shlex.quote(",".join(map(str, values)).lower())

        command = re.sub(r"(?<!\$)\{(\w+)\}", word, self.space(op)["command"]["run"])
        return self._shell(command, op, prefix or self.built(op), self.root, variables)

    def launches(self, op, fields, prefix=None, **variables):
        """A good run's times, and the launches that the runtime saw."""
        log = self._folder() / "launches"
        if op == "sdot":  # the call that shows its plan is launched too, but only once a build
            self.run(op, fields, prefix, **variables)
        done = self.run(op, fields, prefix, STAND_IN_LAUNCHES=log, **variables)
        assert (done.returncode, done.stderr) == (0, "")
        times = [*map(float, re.findall(r"(?m)^time_us=(.*)", done.stdout))]
        assert "calls=31\n" in done.stdout
        return times, [line.split() for line in log.read_text().splitlines()]

    def _folder(self):
        return Path(tempfile.mkdtemp(dir=self.root))

    def _shell(self, command, op, prefix, folder, variables):
        contract = {
            "TUNER_PREFIX": prefix,
            "TUNER_OP": self.root / "ops" / op,
            "TUNER_SCRATCH": self.scratch,
            "TUNER_DEVICE": "5",
            "CXX": "g++ -Wall -Wextra",
        }
        merged = os.environ | self.variables | contract | variables
        environment = {name: value for name, value in merged.items() if value is not None}
        return subprocess.run(
            ["sh", "-c", command], cwd=folder, env=environment, capture_output=True, text=True
        )


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory)


def cause(done):
    """The last line of a command that failed, which must have printed no time."""
    assert done.returncode > 0 and "time_us" not in done.stdout
    return done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("op", "fields"),
    [
        *SHORT.items(),
        *LONG.items(),
        ("apply_ftrl", {"shape": [], "dtype": "float16"}),
        ("apply_ftrl", {"shape": [70001], "dtype": "float16"}),
        ("apply_ftrl", {"shape": [70001], "dtype": "float32"}),
        ("bincount", {"array_shape": [1], "size": 1_000_000, "dtype": "float32"}),
        ("mul_add", {"shape": [2, 300, 1001], "dtype": "float16"}),
        ("sdot", {"n": 1}),
    ],
)
def test_a_right_answer_passes_and_each_time_is_one_launch(bench, op, fields):
    times, launches = bench.launches(op, fields)
    [(name, duration, _, device)] = set(map(tuple, launches))
    assert name.startswith((*bench.space(op)["npu"]["kernel"].split("|"),)) and device == "5"
    assert times == pytest.approx([float(duration)] * 25, abs=0.002)
    assert len(launches) == 1 + 5 + 25


def plan_in(done):
    assert (done.returncode, done.stderr) == (0, "")
    [line] = re.findall(r"(?m)^plan=(.*)", done.stdout)
    return DevicePlan.printed(line)


@pytest.mark.parametrize(
    ("op", "blocks", "key", "numbers"),
    [
        ("apply_ftrl", 8, 65536, [4096, 512, 512, 0]),
        ("bincount", 1, 0, [10, *[0] * 11, 100, 0, 0, 0]),
        ("mul_add", 1, 0, [3, 5, 7, *[0] * 6]),
        ("sdot", 20, 0, []),
    ],
)
def test_a_launcher_reports_the_plan_of_its_own_kernel(bench, op, blocks, key, numbers):
    data = struct.pack(f"<{len(numbers)}q", *numbers) or None
    assert plan_in(bench.run(op, SHORT[op])) == (blocks, key, data)


@each_op
def test_a_users_log_neither_slows_the_timed_calls_nor_shows(bench, op):
    log = {"ASCEND_GLOBAL_LOG_LEVEL": "0", "ASCEND_SLOG_PRINT_TO_STDOUT": "1"}
    assert bench.run(op, SHORT[op], **log).stdout == bench.run(op, SHORT[op]).stdout


def test_a_cann_that_logs_no_plan_is_still_timed(bench):
    fields = {"shape": [77], "dtype": "float32"}
    printed = bench.run("apply_ftrl", fields, STAND_IN_FAULT="log").stdout
    assert "time_us=" in printed and "plan=" not in printed


@pytest.mark.parametrize("seed", range(5))
def test_data_that_the_log_cuts_into_lines_is_read_whole_or_not_at_all(bench, seed):
    words = [random.Random(seed + n).getrandbits(n % 32 + 1) for n in range(400)]
    text = f"Aligned TilingData Size: 1600, data(uint32_t): {' '.join(map(str, words))} "
    lines = [f"Get function handle by tiling key [{2**64 - 1}] successfully"]
    lines += [
        f"PrintTilingData[{n // 700}]: {text[n : n + 700]}" for n in range(0, len(text), 700)
    ]
    lines += ["Launch kernel engine type: 0, numBlocks: 48, scheduleMode: 0"]

    def read(kept):
        log = "".join(f"[INFO] OP(1,a): OpName:[aclnnAdd_3_Add] {line}\n" for line in kept)
        command = ["awk", "-v", "entry=aclnnAdd", "-f", bench.root / "ops/harness/plan.awk"]
        return plan_in(subprocess.run(command, input=log, capture_output=True, text=True))

    assert read(lines) == (48, 2**64 - 1, struct.pack("<400I", *words))
    assert read(lines[:2] + lines[3:]) == (48, 2**64 - 1, None)


@pytest.mark.parametrize(
    ("weights", "deterministic", "key"), [(0, False, 0), (100, False, 65536), (0, True, 3)]
)
def test_bincounts_options_reach_the_operator(bench, weights, deterministic, key):
    fields = SHORT["bincount"] | {"weights_shape": [weights], "deterministic": deterministic}
    assert bench.launches("bincount", fields)[1][0][0] == f"Bincount_{key}"


@pytest.mark.parametrize(
    ("op", "place"),
    [
        ("apply_ftrl", "var[1302300] of 1302301"),
        ("bincount", "bins["),
        ("mul_add", "out[2404401] of 2404402"),
        ("sdot", "result[0]"),
    ],
)
def test_one_element_missed_at_the_tail_fails(bench, op, place):
    assert f"wrong result: {place}" in cause(bench.run(op, LONG[op], STAND_IN_FAULT="tail"))


@each_op
def test_an_output_left_unwritten_fails(bench, op):
    line = cause(bench.run(op, SHORT[op], STAND_IN_FAULT="unwritten"))
    assert re.search(r"wrong result: \w+\[0\]", line)
    assert ("nan" in line) == (op != "apply_ftrl")


@pytest.mark.parametrize("tensor", ["accum", "linear"])
def test_ftrl_is_checked_on_all_that_it_updates(bench, tensor):
    source = bench.source()
    replace_text(source / FTRL / "op_kernel/apply_ftrl_kernel.h", f"{tensor}.set(", "(void)(")
    done = bench.run("apply_ftrl", SHORT["apply_ftrl"], bench.prefix_of("apply_ftrl", source))
    assert f"wrong result: {tensor}[0]" in cause(done)


@each_op
def test_any_call_that_fails_is_named(bench, op):
    header = (bench.home / "include/acl/acl.h").read_text()
    calls = [call for call in re.findall(r"aclError (\w+)\(", header) if "SysParam" not in call]
    calls += ["aclCreateTensor", "aclDestroyTensor", ENTRIES[op]]
    calls += ["asdBlasMakeDotPlan" if op == "sdot" else f"{ENTRIES[op]}GetWorkspaceSize"]
    for call in calls:
        assert f"{call} failed" in cause(bench.run(op, SHORT[op], STAND_IN_FAULT=call))


def test_the_runtimes_own_message_is_shown(bench):
    assert "EZ9999: aclrtSetDevice" in bench.run("sdot", SHORT["sdot"], TUNER_DEVICE="64").stderr


@each_op
def test_a_built_in_operator_that_shadows_the_candidate_fails(bench, op):
    built_in = bench.home / "lib64/libopapi_math.so"
    if op == "sdot":
        built_in = bench.home.parent / "SIP/asdsip/latest/lib/libasdsip.so"
    # A preloaded library also enters the shell, which lacks the runtime that it calls.
    runtime = [bench.home / f"lib64/lib{name}.so" for name in ("ascendcl", "nnopbase")]
    done = bench.run(op, SHORT[op], LD_PRELOAD=" ".join(map(str, [*runtime, built_in])))
    assert f"not the candidate's build: {ENTRIES[op]} comes from {built_in}" in cause(done)


def test_the_built_in_tiling_under_the_candidates_entry_point_fails(bench, tmp_path):
    prefix = shutil.copytree(bench.built("apply_ftrl"), tmp_path / "moved")
    assert bench.launches("apply_ftrl", SHORT["apply_ftrl"], prefix)[0]
    next(prefix.rglob("libcust_opmaster_rt2.0.so")).unlink()
    done = bench.run("apply_ftrl", SHORT["apply_ftrl"], prefix)
    assert f"the tiling comes from {bench.home}/opp/built-in" in cause(done)


@pytest.mark.parametrize("name", ["libasdsip_core.so", "libasdsip_host.so"])
def test_a_part_of_sip_from_another_install_fails(bench, tmp_path, name):
    prefix = shutil.copytree(bench.built("sdot"), tmp_path / "moved", symlinks=True)
    (prefix / "asdsip/latest/lib" / name).rename(tmp_path / name)
    done = bench.run(
        "sdot", SHORT["sdot"], prefix, LD_LIBRARY_PATH=f"{tmp_path}:{bench.home}/lib64"
    )
    assert f"comes from {tmp_path / name}" in cause(done)


def test_the_patched_copy_runs_though_the_user_has_a_package_and_names_their_checkout(
    bench, workspace
):
    source, fields = bench.source(), SHORT["apply_ftrl"]
    tuner.set_constants(source / TILING, {"MIN_ELEM_PER_CORE": 1024})
    command = 'cd "$OPS_NN" && ' + bench.variables["OPS_NN_BUILD"]
    prefix = bench.prefix_of("apply_ftrl", source, OPS_NN_BUILD=command)
    theirs = bench.built("apply_ftrl") / "vendors/custom_nn"
    paths = {
        "ASCEND_CUSTOM_OPP_PATH": theirs,
        "LD_LIBRARY_PATH": f"{theirs}/op_api/lib:{bench.home}/lib64",
    }
    old_times, old = bench.launches("apply_ftrl", fields)
    new_times, new = bench.launches("apply_ftrl", fields, prefix, **paths)
    assert (old[0][2], new[0][2]) == ("8", "4")
    assert new_times[0] < 0.95 * old_times[0]


def test_the_stand_in_repository_has_the_shipped_twins_and_the_ports_plans(
    bench, workspace, monkeypatch
):
    monkeypatch.setenv("OPS_NN", bench.variables["OPS_NN"])
    space = load_space(Path("search_spaces/apply_ftrl.toml"))
    assert [warning for warning in space.warnings if "static_assert" not in warning] == []
    for workload, plan in zip(space.workloads, space.plan_fields(space.current), strict=True):
        if 0 < plan["total_elements"] < 100_000:
            fields = {"shape": list(workload.fields["shape"]), "dtype": workload.fields["dtype"]}
            seen = plan_in(bench.run("apply_ftrl", fields))
            assert seen[:2] == (plan["block_dim"], plan["tiling_key"])
            assert not space.op.tiling_bytes({}, workload, plan).difference(seen.tiling_data)


@each_op
def test_an_unset_build_command_is_named(bench, op):
    _, done = bench.build(op, **{BUILDS[op]: None})
    assert f"{BUILDS[op]}: set it to your command" in cause(done)


@each_op
def test_a_build_that_installs_nothing_says_so(bench, op):
    _, done = bench.build(op, **{BUILDS[op]: "true"})
    assert re.search(r"installed no lib\w+\.so under TUNER_PREFIX", cause(done))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"OPS_NN_BUILD": "exit 7"}, "exited with status 7"),
        ({"OPS_NN_BUILD": 'eval "$OPS_MATH_BUILD"'}, "has aclnnApplyFtrl; does your command"),
        ({"ASCEND_HOME_PATH": None}, "source CANN's set_env.sh"),
        ({"CXX": "no-such-compiler"}, "install g++"),
    ],
)
def test_a_build_that_cannot_work_says_why(bench, variables, message):
    assert message in cause(bench.build("apply_ftrl", **variables)[1])


def test_an_installer_given_no_path_stays_out_of_the_shared_tree(bench, tmp_path):
    prefix = bench.prefix_of("apply_ftrl", OPS_NN_BUILD="sh build.sh", ASCEND_OPP_PATH=tmp_path)
    assert (prefix / "vendors/custom_nn").is_dir() and not list(tmp_path.iterdir())


def test_a_command_that_also_writes_to_the_shared_tree_fails(bench, tmp_path):
    command = 'eval "$OPS_MATH_BUILD" && cp -R "$TUNER_PREFIX/vendors" "$ASCEND_OPP_PATH"'
    _, done = bench.build("apply_ftrl", OPS_NN_BUILD=command, ASCEND_OPP_PATH=tmp_path)
    assert f"{tmp_path}/vendors changed during the build" in cause(done)


def test_a_cann_with_the_other_library_names_serves_too(bench, tmp_path):
    home = shutil.copytree(bench.home, tmp_path / "cann")
    for old, new in [("ascendcl", "acl_rt"), ("opapi_math", "opapi")]:
        (home / f"lib64/lib{old}.so").rename(home / f"lib64/lib{new}.so")
    other = {"ASCEND_HOME_PATH": home, "LD_LIBRARY_PATH": home / "lib64"}
    prefix = bench.prefix_of("bincount", **other)
    assert bench.launches("bincount", SHORT["bincount"], prefix, **other)[0]


def test_a_launcher_is_compiled_once_until_it_changes(bench, tmp_path):
    def objects():
        return {file: file.stat().st_mtime_ns for file in scratch.iterdir()}

    bench.built("sdot")
    (scratch := tmp_path / "scratch").mkdir()  # other workers add to the shared one
    for file in bench.scratch.glob("*.o"):
        shutil.copy(file, scratch)
    before = objects()
    bench.prefix_of("sdot", TUNER_SCRATCH=scratch)
    assert objects() == before
    ops = shutil.copytree(bench.root / "ops", tmp_path / "ops")
    replace_text(ops / "harness/harness.h", "class Device", "struct struct Device")
    assert "does not compile" in cause(bench.build("sdot", TUNER_OP=ops / "sdot")[1])


@pytest.mark.parametrize(
    ("op", "fields", "message"),
    [
        ("apply_ftrl", {"shape": [0, 16]}, "an empty tensor launches no kernel"),
        ("apply_ftrl", {"shape": [4, -1]}, "shape: '-1' is not a whole number"),
        ("apply_ftrl", {"shape": [2**40, 2**40]}, "too large"),
        ("apply_ftrl", {"dtype": "int8"}, "'int8' is not float32"),
        ("bincount", {"dtype": "int32"}, "float32 alone"),
        ("bincount", {"weights_shape": [7]}, "weights_shape must be"),
        ("mul_add", {"dtype": "float32"}, "float16 or bfloat16"),
        ("mul_add", {"shape": [4, 4]}, "batch,seq,hidden"),
        ("sdot", {"n": 6_710_001}, "from 1 to 6710000"),
    ],
)
def test_a_workload_that_the_kernel_cannot_run_is_refused(bench, op, fields, message):
    assert message in cause(bench.run(op, SHORT[op] | fields))


@each_op
def test_a_shipped_workload_is_kept_from_the_device_exactly_if_it_is_refused(bench, op):
    space = bench.space(op)
    assert space["backend"] == "model"
    for workload in space["workloads"]:
        # A launcher reads its workload before it takes the device, so nothing large is run.
        accepted = "aclInit failed" in cause(bench.run(op, workload, STAND_IN_FAULT="aclInit"))
        assert accepted == ("npu" in workload.get("_backends", ["npu"])), workload
