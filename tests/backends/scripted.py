"""A back end with what real ones have and the model lacks: devices, builds and failures."""

import os
from pathlib import Path

from tuner.backends.protocol import Backend
from tuner.records import Device, Failure, Timing


class ScriptedBackend(Backend):
    """It takes the table op's costs as times. SPARE picks what goes wrong."""

    name = "scripted"
    evidence = "measured"
    exact = True

    def __init__(self, space, options):
        self.space, self._builds = space, Path("builds").resolve()
        self._builds.mkdir(exist_ok=True)

    def devices(self):
        return (Device("npu0"), Device("npu1"))

    def build(self, order):
        values = {"SPARE": 5} | self.space.named(order.candidate)
        if values["SPARE"] == 0:
            return Failure("build", "it does not compile")
        file = self._builds / f"{os.getpid()}-{order.candidate}"
        file.touch()
        return values, file

    def measure(self, build, order, workload, device):
        values, file = build
        assert file.exists() and Device(device) in self.devices()
        cost = self.space.workloads[workload].fields["costs"][values["CHOICE"]]
        return {
            1: Failure("timeout", "it hangs"),
            2: Timing((cost, float("nan")), "right"),
            3: Timing((), "right"),
            4: Timing((cost / 9,), "wrong"),
        }.get(values["SPARE"], Timing((cost, cost, 50 * cost), "right"))

    def discard(self, build):
        build[1].unlink()
