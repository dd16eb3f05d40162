"""Go and annotate on the emulated arm64 machine, which also has /proc/kcore."""

import json
import shutil

import pytest
from support.go import GAP, assert_entries_are_real, build_go
from support.guest import Guest
from support.names import line_of

REPEAT = ("runtime.goexit", "runtime.main", "main.main", "main.repeat")
SCENARIOS = {"leaf": "10ms", "calls": "40ms", "clock": "10ms", "panic": "10ms"}
RECORD = "perch record -q -e cycles:u -c 50021"


@pytest.fixture(scope="module")
def guest(module_perch):
    machine = Guest(module_perch)
    machine.compile("annotated.c", "-g", "-DROUNDS=3")
    program = build_go(module_perch, "debian", "pure", "-ldflags=-s -w", output="pure",
                       GOARCH="arm64", CGO_ENABLED="0")
    shutil.move(program, machine.work)
    machine.run(
        **{name: f"{RECORD} -o {name}.data ./pure {name} {SCENARIOS[name]}" for name in SCENARIOS},
        loops=f"{RECORD} ./annotated && perch annotate --format json --no-source",
        kernel="perch record -q -e cycles -c 50021 dd if=/dev/zero of=/dev/null count=3000 && "
        "perch annotate --format json vfs_read",
        refused="chmod a+r perch.data; as_user perch annotate vfs_read",
    )
    return machine


def stacks_of(guest, scenario):
    stacks = guest.recording(scenario, f"{scenario}.data").stacks("--fold-kernel")
    assert_entries_are_real(stacks)
    return stacks


@pytest.mark.parametrize(
    "scenario, path",
    [
        ("leaf", ("main.middle", "main.leaf", "main.mix")),
        ("calls", ("main.calls", "main.small", "main.tiny")),
        ("panic", ("main.recovering", "main.fault", "runtime.sigpanic")),
    ],
)
def test_go_stacks_are_whole_and_exact(guest, scenario, path):
    found = stacks_of(guest, scenario).through(path[-1])
    exact = found.where(lambda frames: frames[:7] == (*REPEAT, *path))
    assert exact.total > 20 and exact.total == found.whole().total > 0.95 * found.total, found


def test_go_in_the_vdso_is_followed_or_marked(guest):
    in_vdso = stacks_of(guest, "clock").through("__kernel_clock_gettime")
    assert in_vdso.total > 20
    in_main = in_vdso.whole().through("runtime.goexit")
    assert in_main.total == in_main.through(*REPEAT, "main.clock", "time.Now").total, in_main
    assert GAP not in in_main.names()


def test_annotate_gives_exact_shares(guest):
    (function,) = json.loads(guest.step("loops").stdout)["functions"]
    hottest = function["hottest"][0]
    assert hottest["line"] == line_of("annotated.c", "three quarters")
    assert hottest["self_percent"] == pytest.approx(75, abs=2)
    assert {"callee", "fflush@plt"} <= {line.get("target") for line in function["lines"]}


def test_the_kernel_is_annotated_from_its_memory(guest):
    (function,) = json.loads(guest.step("kernel").stdout)["functions"]
    assert "rw_verify_area" in {line.get("target") for line in function["lines"]}
    assert function["self"] > 0
    assert "takes root" in guest.step("refused", status=1).stderr
