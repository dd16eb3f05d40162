"""How often `diff --runs 5` cries wolf on real runs, and whether it sees a function double.

Its length is the number of diffs of identical programs; each takes about five seconds.
"""

import json

from common import PERCH, ROOT, Bench, Row

TRIALS = 8
RATE = 9973
SAMPLES = 4000
DOUBLED = "stage_11"


def flagged_by(bench: Bench, before: str, after: str) -> set[str]:
    options = ["--runs", "5", "-F", str(RATE), "--before", before, "--after", after]
    answer = json.loads(bench.output([PERCH, "diff", "--format", "json", *options]))
    flagged = {row["symbol"] for row in answer["rows"] if row["significant"]}
    return flagged | {"total"} if answer["total"]["significant"] else flagged


def rounds_for_samples(bench: Bench) -> int:
    bench.cost([PERCH, "record", "-F", RATE, "./stages", 100, 1])
    samples: int = bench.info()["samples"]
    return round(100 * SAMPLES / samples)


def run(bench: Bench) -> None:
    source = ROOT / "bench/programs/stages.c"
    bench.cost(["gcc", "-O2", f"-I{ROOT}/tests/programs", source, "-o", "stages"])
    rounds = rounds_for_samples(bench)
    same, slower = f"./stages {rounds} 1", f"./stages {rounds} 2"

    trials = bench.length(TRIALS)
    alarms = sum(bool(flagged_by(bench, same, same)) for _ in range(trials))
    # A true rate of 5% stays within two standard deviations of this.
    most = 0.05 * trials + 2 * (0.05 * 0.95 * trials) ** 0.5
    measure = "diff --runs 5 of identical programs: flags anything"
    bench.add(Row(measure, f"{alarms} of {trials}", goal="about 5%", met=alarms <= most))

    trials = max(trials // 2, 1)
    seen = sum(DOUBLED in flagged_by(bench, same, slower) for _ in range(trials))
    measure = f"diff --runs 5: flags a function that doubles from 5% of {SAMPLES:,} samples"
    bench.add(Row(measure, f"{seen} of {trials}", goal="always", met=seen == trials))
