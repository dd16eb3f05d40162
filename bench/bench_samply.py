"""perch beside samply, measured as in bench_record, in a guest whose settings let samply run.

The guest runs this file as a program, which prints the rows as JSON.
"""

import importlib
import json
import shlex
import shutil
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

import machine
from bench_record import add_recordings, add_start_up
from common import PERCH, ROOT, ROUNDS, WORKLOADS, Bench, Command, Row
from recorders import OWN, PARANOID, SAMPLY

VERSION = "0.13.1"
TIMEOUT_SECONDS = 3 * 3600
FEW_WORDS = ROOT / "bench/programs/few_words.cpp"


def shortened(bench: Bench) -> dict[str, Command]:
    """The workloads cut to 3 to 5 billion instructions, for about as many samples as natively."""
    tables = (ROOT / "workloads/tables.sql").read_text()
    (bench.folder / "tables.sql").write_text(tables.replace("i<1500000", "i<190000"))
    return {
        "python3": [*WORKLOADS["python3"], 75],
        "sqlite3": ["sqlite3", ":memory:", "-init", "tables.sql", ".quit"],
        "g++": [*WORKLOADS["g++"][:-1], FEW_WORDS],
        "clang++": [*WORKLOADS["clang++"][:-1], FEW_WORDS],
    }


def in_turn(*commands: Command) -> Command:
    return ["sh", "-ec", "; ".join(shlex.join(map(str, command)) for command in commands)]


def warm_up(bench: Bench, workloads: dict[str, Command]) -> None:
    """Brings all files into memory by short runs of the same programs, and fills perch's cache."""
    compilers = [workloads["g++"], workloads["clang++"]]
    programs = in_turn(
        [*WORKLOADS["python3"], 1],
        ["sqlite3", "-version"],
        *([*compiler[:-1], "-xc++", "/dev/null"] for compiler in compilers),
        ["env", "true"],
    )
    machine.keep_in_memory(bench, in_turn(*([*compiler, "-M"] for compiler in compilers)))
    for recorder in (OWN, SAMPLY):
        machine.keep_in_memory(bench, recorder.command(programs))
    bench.cost(OWN.command(programs))  # to the cache, the files that have moved are new


def measure_in_guest(bench: Bench, emulated: bool) -> None:
    if not machine.is_guest():
        sys.exit("this changes a system setting, so it runs only in the guest")
    PARANOID.write_text("1")
    workloads = shortened(bench) if emulated else WORKLOADS
    warm_up(bench, workloads)
    before = machine.host_requests()
    add_recordings(bench, workloads, [SAMPLY])
    between = machine.host_requests()
    add_start_up(bench, [SAMPLY])
    counts = f"{between - before} in the workloads, {machine.host_requests() - between} in `true`"
    print(f"  9p requests: {counts}", file=sys.stderr)


def fetch_samply() -> Path:
    sys.path.append(str(ROOT / "tests"))
    conda = importlib.import_module("support.conda")
    return Path(conda.conda_environment("samply", f"samply={VERSION}"), "bin")


def run(bench: Bench) -> None:
    if not shutil.which("micromamba"):
        bench.left_out("Beside samply", "needs micromamba, to fetch it from conda-forge")
        return
    kvm = machine.kvm_works(bench)
    command: Command = [
        "/usr/bin/env", f"PATH={fetch_samply()}:/usr/bin", f"PERCH={PERCH.resolve()}",
        f"BENCH_ROUNDS={ROUNDS if kvm else 1}",
        sys.executable, "-B", __file__, "kvm" if kvm else "emulated",
    ]
    rows = machine.boot(bench, machine.KVM if kvm else machine.EMULATED, command, TIMEOUT_SECONDS)
    if not rows:
        raise RuntimeError("the guest gave no figures")
    bench.rows.extend(Row(*cells) for cells in json.loads(rows))
    bench.add(Row("The guest's CPU", "KVM" if kvm else "emulated"))


if __name__ == "__main__":
    inside = Bench(Path(tempfile.mkdtemp()))
    measure_in_guest(inside, emulated=sys.argv[1] == "emulated")
    print(json.dumps([astuple(row) for row in inside.rows]))
