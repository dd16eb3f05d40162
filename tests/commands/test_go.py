"""Go programs, stripped: names, lines and frames all come from the runtime's own table."""

import os
import re

import pytest
from support.go import GAP, assert_entries_are_real, build_go
from support.harness import TRUNCATED
from support.marks import x86_only
from support.names import line_of, name_all, tool

STRIPPED = "-ldflags=-s -w"
MAIN = ("runtime.goexit", "runtime.main", "main.main")
REPEAT = (*MAIN, "main.repeat")
SOURCE = "go/pure/main.go"


@pytest.fixture(scope="module", params=["debian", "newer"])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def pure(module_perch, version):
    return build_go(module_perch, version, "pure", STRIPPED)


@pytest.fixture(scope="module")
def cgo(module_perch, version):
    return build_go(module_perch, version, "cgo")


def record(perch, *command):
    recording = perch.record(*command, flags=("-F", "4000"))
    return recording, recording.stacks("--fold-kernel")


def run_scenario(perch, program, scenario):
    recording, stacks = record(perch, program, scenario, "250ms")
    assert_entries_are_real(stacks)
    return recording, stacks


def paths_to(stacks, name):
    """The distinct whole paths from the root to the first frame of that name."""
    return {frames[:frames.index(name) + 1] for frames, _ in stacks.whole().through(name).pairs}


def lines_of(recording, symbol):
    rows = recording.report("--sort", "symbol,srcline")["rows"]
    return {row["srcline"] for row in rows if row["symbol"] == symbol and row["total"]}


def assert_leaf_is_right(recording, stacks):
    assert paths_to(stacks, "main.mix") == {(*REPEAT, "main.middle", "main.leaf", "main.mix")}
    assert stacks.share(*REPEAT, "main.middle", "main.leaf") > 90, stacks
    assert lines_of(recording, "main.mix") == {f"main.go:{line_of(SOURCE, 'the inlined line')}"}
    assert f"main.go:{line_of(SOURCE, 'the line of the call')}" in lines_of(recording, "main.leaf")


def test_a_leaf_keeps_its_caller_its_inlined_calls_and_its_lines(perch, pure):
    assert_leaf_is_right(*run_scenario(perch, pure, "leaf"))


def test_a_table_that_only_relocations_point_to(perch):
    linking = "-linkmode=external -extldflags=-fuse-ld=lld"
    program = build_go(perch, "newer", "pure", f"{STRIPPED} {linking}")
    assert_leaf_is_right(*run_scenario(perch, program, "leaf"))


def test_prologues_and_returns_lose_no_frame(perch, pure):
    _, stacks = run_scenario(perch, pure, "calls")
    assert paths_to(stacks, "main.small") == {(*REPEAT, "main.calls", "main.small")}
    assert paths_to(stacks, "main.tiny") <= {(*REPEAT, "main.calls", "main.small", "main.tiny")}
    assert stacks.share(*REPEAT, "main.calls") > 90, stacks


def test_the_vdso_on_the_system_stack_leads_to_the_goroutine(perch, pure):
    _, stacks = run_scenario(perch, pure, "clock")
    in_vdso = stacks.through("__vdso_clock_gettime")
    assert stacks.percent(in_vdso) > 20, stacks
    assert in_vdso.share(*REPEAT, "main.clock", "time.Now") > 95, in_vdso


def test_the_collector_on_the_system_stack_leads_to_its_goroutine(perch, pure, version):
    _, stacks = run_scenario(perch, pure, "allocate")
    draining = stacks.through("runtime.gcBgMarkWorker.func2", "runtime.gcDrain")
    caller = GAP if version == "debian" else "runtime.gcBgMarkWorker"
    assert draining.share("runtime.goexit", caller, "runtime.systemstack") > 95, draining
    assert stacks.percent(stacks.whole()) > 90, stacks


def test_a_panic_leads_to_the_instruction_that_faulted(perch, pure):
    recording, stacks = run_scenario(perch, pure, "panic")
    path = (*REPEAT, "main.recovering", "main.fault", "runtime.sigpanic")
    assert paths_to(stacks, "runtime.sigpanic") == {path}
    assert stacks.share(*path, "main.leaf") > 85, stacks
    assert f"main.go:{line_of(SOURCE, 'the line that faults')}" in lines_of(recording, "main.fault")


def test_the_scheduler_begins_a_stack_of_its_own(perch, pure):
    _, stacks = run_scenario(perch, pure, "yield")
    assert paths_to(stacks, "runtime.gosched_m") == {("runtime.mcall", "runtime.gosched_m")}
    assert stacks.percent(stacks.whole()) > 90, stacks


def test_a_growing_stack_is_followed_or_marked(perch, pure):
    _, stacks = run_scenario(perch, pure, "grow")
    growing = stacks.through("runtime.newstack")
    assert growing.total
    for frames, _ in growing.pairs:
        assert frames[frames.index("runtime.morestack") - 1] in (TRUNCATED, GAP), frames


def test_a_deep_goroutine_is_whole_as_root(root_perch, pure):
    own = root_perch.record(pure, "deep", "300ms").stacks().through("main.leaf")
    assert own.whole().through(*MAIN, "main.deep").total == own.total > 50
    assert {frames.count("main.recurse") for frames, _ in own.pairs} == {10000}


def test_a_signal_handler_is_marked_and_names_what_it_interrupted(root_perch, pure):
    flags = ("-e", "syscalls:sys_enter_rt_sigreturn")
    recording = root_perch.record(pure, "preempt", "100ms", flags=flags)
    assert {frames[0] for frames, _ in recording.stacks().pairs} == {TRUNCATED}
    _, stacks = run_scenario(root_perch, pure, "preempt")
    for frames, _ in stacks.through("runtime.sigtramp").whole().pairs:
        assert frames[frames.index("runtime.sigtramp") - 1].startswith("runtime.sigreturn")
    for path in paths_to(stacks.through("main.spin"), "runtime.asyncPreempt"):
        assert path[:3] == ("runtime.goexit", "main.spin", "main.middle")


def test_c_leads_to_the_go_that_called_it(perch, cgo, version):
    _, stacks = record(perch, cgo, "call")
    caller = GAP if version == "debian" else "runtime.cgocall"
    into_c = (*MAIN, "main.enterC", "main._Cfunc_c_outer", caller, "runtime.asmcgocall")
    assert paths_to(stacks, "c_inner") == {(*into_c, "c_outer", "c_inner")}
    assert stacks.whole().share("c_inner") > 85 and stacks.percent(stacks.whole()) > 95, stacks


@x86_only
def test_c_without_frame_pointers_is_marked(perch, cgo):
    _, stacks = record(perch, cgo, "junk")
    in_c = stacks.ending("c_without_frame_pointer")
    assert in_c.share(TRUNCATED, "runtime.asmcgocall") > 99 and in_c.total > 50, stacks


def test_a_callback_shows_where_the_c_frames_are_missing(perch, cgo):
    _, stacks = record(perch, cgo, "callback")
    into_c = (*MAIN, "main.enterC", "main._Cfunc_c_call_back", "runtime.cgocall")
    assert paths_to(stacks.through("main.burnInGo"), GAP) == {(*into_c, GAP)}
    assert stacks.share(*into_c, GAP, "runtime.cgocallback", "main.calledBack") > 80, stacks


def test_a_thread_of_c_in_a_go_program(perch, cgo):
    _, stacks = record(perch, cgo, "thread")
    assert stacks.share("start_thread", "c_thread", "c_outer", "c_inner") > 20, stacks
    assert paths_to(stacks.through("main.burnInGo"), GAP) == {("runtime.goexit", GAP)}


def test_every_line_agrees_with_gos_own_dwarf(perch, cgo):
    symbols = tool(perch, "nm", "-S", cgo)
    ranges = re.findall(r"^(\w+) (\w+) [Tt] (?:main\.|runtime\.(?:malloc|gc))", symbols, re.M)
    addresses = [int(start, 16) + n for start, size in ranges for n in range(0, int(size, 16), 7)]
    tool(perch, "strip", cgo, "-o", "stripped")
    answers = name_all(perch, "stripped", addresses)
    asked = "".join(f"{address:#x}\n" for address in addresses)
    expected = tool(perch, "llvm-symbolizer", "-e", cgo, input=asked).strip().split("\n\n")
    assert len(addresses) > 2000 and any(len(answer.locations) > 2 for answer in answers)
    for answer, peer in zip(answers, expected):
        names, places = peer.split("\n")[::2], peer.split("\n")[1::2]
        assert answer.names() == tuple(name.removesuffix(".abi0") for name in names)
        assert answer.locations[-1][1] == os.path.normpath(places[-1].rpartition(":")[0])
