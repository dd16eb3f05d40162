"""perch and its peers, each recording a command at the same rate."""

import gzip
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from common import PERCH, Bench, Command

RATE = 997
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")


@dataclass(frozen=True)
class Recorder:
    name: str
    options: Command  # all that goes before the command
    bytes_a_sample: Callable[[Bench], float]  # of its last recording, with its names

    def command(self, workload: Command) -> Command:
        return [*self.options, "--", *workload]


def perch_size(bench: Bench) -> float:
    info = bench.info()
    return float(info["bytes"] / info["observations"])


def perf_size(bench: Bench) -> float:
    samples = bench.output(["perf", "script", "-G", "-F", "tid"]).count("\n")
    return (bench.folder / "perf.data").stat().st_size / samples


def samply_size(bench: Bench) -> float:
    """Its names are in a second file, which it does not compress."""
    profile = (bench.folder / "profile.json.gz").read_bytes()
    (names,) = bench.folder.glob("profile*.syms.json")
    threads = json.loads(gzip.decompress(profile))["threads"]
    samples: int = sum(thread["samples"]["length"] for thread in threads)
    return (len(profile) + len(gzip.compress(names.read_bytes(), 6))) / samples


OWN = Recorder("perch", [PERCH, "record", "-F", RATE], perch_size)
PERF = Recorder(
    "perf", ["perf", *"record -q -e cpu-clock --call-graph dwarf -F".split(), RATE], perf_size
)
SAMPLY = Recorder(
    "samply", ["samply", "record", "-s", "--unstable-presymbolicate", "-r", RATE], samply_size
)


def why_not_samply() -> str | None:
    """The setting is the whole machine's, so it is left to whoever runs the benchmark."""
    paranoid = int(PARANOID.read_text())
    if paranoid > 1:
        return f"perf_event_paranoid is {paranoid}"
    return None if shutil.which("samply") else "it is not on the PATH"
