"""What the recorder costs for each busy thread of javac, beside `perf record --call-graph dwarf`.

The recorder also has a fixed cost, so the figures mean little unless the JVM gets a whole core.
It takes the JDK in JAVA_HOME, or else that of the javac on the PATH. Its length is in seconds.
"""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

from common import PERCH, ROOT, Bench, Command, Row

RATE = 997
SECONDS, PEER_SECONDS = 20, 5
WARM_ROUNDS = 5
GOAL = 5
PERF_RECORD = ["perf", "record", "-q", "-F", str(RATE), "-e", "cpu-clock", "--call-graph", "dwarf"]


def find_jdk() -> Path | None:
    if home := os.environ.get("JAVA_HOME"):
        return Path(home)
    javac = shutil.which("javac")
    return Path(javac).resolve().parents[1] if javac else None


def compile_forever(bench: Bench, jdk: Path) -> Command:
    with zipfile.ZipFile(jdk / "lib/src.zip") as archive:
        module = [name for name in archive.namelist() if name.startswith("jdk.compiler/")]
        archive.extractall(bench.folder, module)
    files = sorted(bench.folder.glob("jdk.compiler/com/sun/tools/javac/code/*.java"))
    options = "-nowarn -proc:none -implicit:none -d out --patch-module jdk.compiler=jdk.compiler"
    return [jdk / "bin/java", ROOT / "bench/programs/Recompiles.java", *options.split(), *files]


def percent_of_a_core(recorder_seconds: float, samples: int) -> float:
    return 100 * recorder_seconds * RATE / samples


def measure(bench: Bench, name: str, pid: int) -> None:
    target: Command = ["-p", pid]
    seconds = bench.length(SECONDS)
    cost = bench.cost([PERCH, "record", "-q", *target, "--duration", seconds])
    info = bench.info()
    ours = percent_of_a_core(cost.cpu_seconds, info["samples"])
    peer = bench.cost([*PERF_RECORD, *target, "--", "sleep", PEER_SECONDS])
    samples = bench.output(["perf", "script", "-G", "-F", "tid"]).count("\n")
    theirs = percent_of_a_core(peer.cpu_seconds, samples)
    costs = (f"{ours:.1f}%", f"perf {theirs:.1f}%, with no Java frames", f"{theirs / ours:.1f}x")
    busy = info["samples"] / RATE / seconds
    title = f"{name}: recorder's share of a core for each of {busy:.1f} busy threads"
    bench.add(Row(title, *costs, f"{GOAL}%", ours < GOAL))
    whole = 100 - 100 * info["truncated"] / info["samples"]
    bench.add(Row(f"{name}: stacks whole", f"{whole:.2f}%", goal="98%", met=whole >= 98))
    bench.add(Row(f"{name}: recorder's peak memory", f"{cost.peak_bytes / 2**20:.0f} MB"))


def run(bench: Bench) -> None:
    jdk = find_jdk()
    if not jdk or not (jdk / "lib/src.zip").exists():
        bench.left_out("javac", "needs a JDK with its src.zip")
        return
    with bench.start(compile_forever(bench, jdk), stdout=subprocess.PIPE) as java:
        try:
            assert java.stdout and java.stdout.readline()
            measure(bench, "javac warming up", java.pid)
            assert all(java.stdout.readline() for _ in range(WARM_ROUNDS))
            measure(bench, "javac warm", java.pid)
        finally:
            java.kill()
