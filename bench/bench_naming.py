"""Lines and inlined frames beside LLVM's symbolizer, and annotate beside perf's."""

import re
import shutil

from common import BUILD, PERCH, WORKLOADS, Bench, Command, Row, median_of_alternating


def compare(bench: Bench, measure: str, own: Command, peer_name: str, peer: Command) -> None:
    ours, theirs = median_of_alternating(
        lambda: bench.cost(own).cpu_seconds, lambda: bench.cost(peer).cpu_seconds
    )
    bench.add(
        Row(
            measure,
            f"{1000 * ours:.0f} ms of CPU",
            f"{peer_name}: {1000 * theirs:.0f} ms",
            f"{theirs / ours:.1f} times less",
        )
    )


def name_the_c_library(bench: Bench) -> None:
    library = bench.output(["gcc", "-print-file-name=libc.so.6"]).strip()
    symbols = re.findall(r"^(\w+) (\w+) [TW] ", bench.output(["nm", "-DS", library]), re.M)
    addresses = sorted({int(start, 16) + int(size, 16) // 2 for start, size in symbols})
    (bench.folder / "addresses").write_text("".join(f"{address:#x}\n" for address in addresses))
    fed: Command = ["sh", "-c", 'exec "$@" <addresses', "sh"]
    compare(
        bench,
        f"lines and inlined frames of {len(addresses):,} functions of libc",
        [*fed, BUILD / "tools" / "name_addresses", library],
        "llvm-symbolizer",
        [*fed, "llvm-symbolizer", "-e", library],
    )


def annotate_sqlite(bench: Bench) -> None:
    bench.cost([PERCH, "record", "-o", "annotate.data", "--", *WORKLOADS["sqlite3"]])
    bench.cost(["perf", "record", "-F", 997, "-o", "annotate.perf", "--", *WORKLOADS["sqlite3"]])
    compare(
        bench,
        "annotate sqlite3VdbeExec",
        [PERCH, "annotate", "-i", "annotate.data", "sqlite3VdbeExec"],
        "perf annotate",
        ["perf", "annotate", "--stdio", "-i", "annotate.perf", "-s", "sqlite3VdbeExec"],
    )


def run(bench: Bench) -> None:
    if shutil.which("llvm-symbolizer"):
        name_the_c_library(bench)
    else:
        bench.left_out("lines and inlined frames", "llvm-symbolizer is not installed")
    annotate_sqlite(bench)
