"""Runs benchmarks and prints their figures as Markdown tables.

`core` is the cost of recording and reporting, as one table. `others` is every other topic, with a
table each. A topic that lasts long takes its length after an equals sign, as in `top=600`.
"""

import argparse
import importlib
import os
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import PERCH, ROOT, Bench, Row
from tables import format_table, replace_table

PAGE = ROOT / "docs/performance.md"
KNOWN = sorted(path.stem.removeprefix("bench_") for path in ROOT.glob("bench/bench_*.py"))
CORE = [topic for topic in ("bpf", "record", "replay", "reading", "scale") if topic in KNOWN]
OTHERS = [topic for topic in KNOWN if topic not in CORE]
FAILED = "the benchmark failed"
GROUPS = {"core": ["core"], "others": OTHERS, "all": ["core", *OTHERS]}


def parse_arguments() -> tuple[dict[str, int | None], bool]:
    """Gives the length of each table's benchmark, and whether to update the page."""
    parser = argparse.ArgumentParser(description=__doc__)
    choices = ", ".join([*GROUPS, *KNOWN])
    parser.add_argument("topics", nargs="*", default=["core"], metavar="TOPIC", help=choices)
    parser.add_argument("--update", action="store_true", help=f"put the tables into {PAGE.name}")
    arguments = parser.parse_args()
    tables: dict[str, int | None] = {}
    for word in arguments.topics:
        name, _, length = word.partition("=")
        if name not in [*GROUPS, *KNOWN]:
            parser.error(f"no benchmark {name}; there are {choices}")
        if length and (name in GROUPS or not length.isdecimal() or not int(length)):
            parser.error(f"{word}: a length is a number above 0, for a single topic")
        if arguments.update and name in CORE:
            parser.error(f"{name} is part of the core table, which is only updated whole")
        tables.update(dict.fromkeys(GROUPS.get(name, [name]), int(length) if length else None))
    return tables, arguments.update


def fill_cache(bench: Bench) -> None:
    """With the kernel's symbols and libc's debug sections, as any earlier recording would have."""
    bench.cost([PERCH, "record", "-F", 5000, "-o", "/dev/null", "ls", "-lR", "/usr/include"])


def measure(topic: str, length: int | None) -> list[Row]:
    """A topic that fails costs only its own rows."""
    print(f"{topic}:", file=sys.stderr)
    start, rows = time.monotonic(), list[Row]()
    try:
        with tempfile.TemporaryDirectory(prefix="perch-bench-") as folder:
            Path(folder).chmod(0o755)
            bench = Bench(Path(folder), rows, length)
            fill_cache(bench)
            importlib.import_module(f"bench_{topic}").run(bench)
    except Exception:
        traceback.print_exc()
        rows.append(Row(topic, FAILED, met=False))
    print(f"  took {time.monotonic() - start:.0f} s", file=sys.stderr)
    return rows


def run_topic(topic: str, length: int | None) -> list[Row]:
    """In a process of its own: a command's peak memory is never told as less than its parent's."""
    with ProcessPoolExecutor(1) as process:
        return process.submit(measure, topic, length).result()


def main() -> int:
    lengths, update = parse_arguments()
    texts, status = [], 0
    for name, length in lengths.items():
        topics = CORE if name == "core" else [name]
        rows = [row for topic in topics for row in run_topic(topic, length)]
        texts.append(f"{name}:\n\n{format_table(rows)}")
        if any(row.perch == FAILED for row in rows):
            status = 1
        elif update:
            PAGE.write_text(replace_table(PAGE.read_text(), name, rows))
    print("\n\n".join(texts))
    return status


def enter_own_mounts() -> None:
    """As root, perf would mount tracefs for the whole machine, and leave it."""
    if os.geteuid() == 0 and not os.environ.get("BENCH_OWN_MOUNTS"):
        command = ["unshare", "--mount", sys.executable, "-B", *sys.argv]
        os.execvpe(command[0], command, {**os.environ, "BENCH_OWN_MOUNTS": "1"})


if __name__ == "__main__":
    enter_own_mounts()
    sys.exit(main())
