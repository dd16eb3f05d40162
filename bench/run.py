"""Runs the benchmarks whose topics are given, or all, and prints one table."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from common import Bench, Row

VERDICTS = {None: "", True: "met", False: "MISSED"}


def format_table(rows: list[Row]) -> str:
    cells = [["Measure", "perch", "Peer", "Ratio", "Goal", ""]]
    cells += [[r.measure, r.perch, r.peer, r.ratio, r.goal, VERDICTS[r.met]] for r in rows]
    widths = [max(len(cell) for cell in column) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    padded = ([cell.ljust(width) for cell, width in zip(line, widths)] for line in cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def main(topics: list[str]) -> int:
    known = sorted(
        path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
    )
    if unknown := set(topics) - set(known):
        print(f"no benchmark {', '.join(unknown)}; there are {', '.join(known)}", file=sys.stderr)
        return 2
    rows: list[Row] = []
    for topic in topics or known:
        print(f"{topic}:", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="perch-bench-") as folder:
            Path(folder).chmod(0o755)
            importlib.import_module(f"bench_{topic}").run(Bench(Path(folder), rows))
    print(format_table(rows))
    return 0


def enter_own_mounts() -> None:
    """As root, perf would mount tracefs for the whole machine, and leave it."""
    if os.geteuid() == 0 and not os.environ.get("BENCH_OWN_MOUNTS"):
        command = ["unshare", "--mount", sys.executable, "-B", *sys.argv]
        os.execvpe(command[0], command, {**os.environ, "BENCH_OWN_MOUNTS": "1"})


if __name__ == "__main__":
    enter_own_mounts()
    sys.exit(main(sys.argv[1:]))
