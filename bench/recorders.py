"""perch and its peers, each recording a command at the same rate."""

import gzip
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from common import PERCH, Bench, Command

RATE = 997
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
PMUS = Path("/sys/bus/event_source/devices")


@dataclass(frozen=True)
class Size:
    bytes: int  # with the names
    samples: int


@dataclass(frozen=True)
class Recorder:
    name: str
    options: Command  # all that goes before the command
    size: Callable[[Bench], Size]  # of its last recording

    def command(self, workload: Command) -> Command:
        return [*self.options, "--", *workload]


def perch_size(bench: Bench) -> Size:
    info = bench.info()
    return Size(info["bytes"], info["observations"])


def perf_size(bench: Bench) -> Size:
    samples = bench.output(["perf", "script", "-G", "-F", "tid"]).count("\n")
    return Size((bench.folder / "perf.data").stat().st_size, samples)


def samply_size(bench: Bench) -> Size:
    """Its names are in a second file, which it does not compress."""
    profile = (bench.folder / "profile.json.gz").read_bytes()
    (names,) = bench.folder.glob("profile*.syms.json")
    threads = json.loads(gzip.decompress(profile))["threads"]
    samples = sum(thread["samples"]["length"] for thread in threads)
    return Size(len(profile) + len(gzip.compress(names.read_bytes(), 6)), samples)


OWN = Recorder("perch", [PERCH, "record", "-F", RATE], perch_size)
PERF = Recorder(
    "perf", ["perf", *"record -q -e cpu-clock --call-graph dwarf -F".split(), RATE], perf_size
)
SAMPLY = Recorder(
    "samply", ["samply", "record", "-s", "--unstable-presymbolicate", "-r", RATE], samply_size
)


def why_not_samply() -> str | None:
    """Above perf_event_paranoid 1, samply gives up if its cycles event fails for any reason.

    The setting is the whole machine's, so it is left to whoever runs the benchmark.
    """
    paranoid = int(PARANOID.read_text())
    if paranoid > 1 and not any(PMUS.glob("*/events/cpu[-_]cycles")):
        return f"no PMU, and paranoid is {paranoid}"
    if paranoid > 1 and os.geteuid() != 0:
        return f"not root, and paranoid is {paranoid}"
    return None if shutil.which("samply") else "it is not on the PATH"
