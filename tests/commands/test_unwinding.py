"""Stacks that are hard to walk are whole, or say that they are not."""

import re
import subprocess

import pytest
from support.harness import TRUNCATED, WORKLOADS
from support.marks import x86_only

PERF = ("--sampler", "perf")
# Nothing lies between one function and the next, and calls of the C library stay calls.
TIGHT = ("-falign-functions=1", "-fno-toplevel-reorder", "-fno-builtin")
TIGHT += ("-fno-stack-clash-protection",)


@pytest.fixture(scope="module")
def program(module_perch):
    return module_perch.compile("unwinding.c", *TIGHT)


@pytest.fixture(scope="module")
def assembly(module_perch):
    return module_perch.compile("assembly.c")


def assert_all_through(stacks, function, *chain):
    """Every stack through `function` is whole and has `chain` in it."""
    own = stacks.through(function)
    assert stacks.percent(own) > 50, stacks
    assert own.whole().through(*chain).total == own.total, own


def assert_cut(recording, function, reason):
    own = recording.stacks().through(function)
    assert own.total > 100 and own.whole().total == 0, own
    assert recording.info()["truncated_by_reason"][reason] >= own.total


def test_recursion_within_the_copy_has_every_frame(perch, program):
    stacks = perch.record(program, "shallow").stacks().through("leaf")
    assert {frames.count("recurse") for frames, _ in stacks.pairs} == {300}
    assert_all_through(stacks, "leaf", "_start", "main", "shallow", "recurse")


@pytest.mark.parametrize("scenario", ["deep", "huge_frame"])
def test_a_stack_larger_than_the_copy_is_marked(perch, program, scenario):
    recording = perch.record(program, scenario, flags=PERF)
    assert_cut(recording, "leaf", "stack_limit")
    assert "--sampler bpf" in recording.read("report")


def test_a_page_never_touched_is_given_as_the_reason(perch, program):
    assert_cut(perch.record(program, "untouched_buffer", flags=PERF), "leaf", "stack_gap")


def test_a_call_as_the_last_instruction_belongs_to_its_function(perch, program):
    stacks = perch.record(program, "ends_in_call").stacks()
    assert_all_through(stacks, "never_returns", "main", "ends_in_call", "never_returns")
    assert "next_function" not in stacks.names()


def test_a_signal_handler_leads_back_to_what_it_interrupted(perch, program):
    stacks = perch.record(program, "signalled").stacks()
    assert_all_through(stacks, "leaf", "main", "signalled", "raises", "handler", "leaf")


def test_a_handler_on_an_alternate_stack_is_marked(perch, program):
    recording = perch.record(program, "alternate_stack", flags=PERF)
    assert_cut(recording, "leaf", "other_stack")
    assert recording.stacks().share("handler", "leaf") > 90


def test_the_vdso_leads_to_main(perch, program):
    recording = perch.record(program, "reads_clock")
    stacks = recording.stacks("--dsos", "[vdso]")
    assert stacks.total > 50
    assert stacks.whole().through("main", "reads_clock").total == stacks.total


BUILDS = pytest.mark.parametrize(
    "flags",
    [
        (),
        ("-fno-omit-frame-pointer",),
        ("-fcf-protection", "-Wl,-z,ibtplt"),
        ("-fuse-ld=lld",),
        ("-fuse-ld=mold",),
        ("-m32",),
    ],
    ids=" ".join,
)


@x86_only
@BUILDS
def test_prologues_and_epilogues_lead_to_main(perch, flags):
    program = perch.compile("unwinding.c", *TIGHT, *flags)
    stacks = perch.record(program, "many_calls", flags=("-F", 10000)).stacks()
    assert_all_through(stacks, "tiny", "main", "many_calls", "tiny")


@x86_only
@BUILDS
def test_a_stub_is_named_and_leads_to_main(perch, flags):
    # Whether a timer ever lands in one instruction is up to the processor; a breakpoint does.
    program = perch.compile("unwinding.c", *TIGHT, "-no-pie", *flags)
    code = subprocess.check_output(["objdump", "--disassemble=tiny", program], text=True)
    stub = re.findall(r"call +([0-9a-f]+) ", code)[-1]
    events = ("-e", f"mem:0x{stub}:x:u", "-c", 100)
    stubs = perch.record(program, "many_calls", flags=events).stacks()
    assert stubs.whole().ending("main", "many_calls", "tiny", "labs@plt").total == stubs.total > 0


def test_vfork_leads_to_main(root_perch, program):
    stacks = root_perch.record(program, "vforks", flags=("-F", 20000)).stacks()
    in_vfork = stacks.where(lambda frames: any(f in ("vfork", "__vfork") for f in frames))
    assert in_vfork.total > 20
    assert in_vfork.share("_start", "main", "vforks") > 97, in_vfork


def test_a_fiber_ends_at_its_own_entry(perch, program):
    stacks = perch.record(program, "fiber").stacks()
    assert_all_through(stacks, "leaf", "fiber_body", "leaf")
    assert {frames.index("fiber_body") for frames, _ in stacks.through("leaf").pairs} == {1}


@x86_only
@pytest.mark.parametrize(
    "flags",
    [
        ("-static",),
        ("-static-pie",),
        ("-m32",),
        ("-m32", "-static"),
        ("-g", "-fno-asynchronous-unwind-tables"),
        (
            "-fno-omit-frame-pointer",
            "-mno-omit-leaf-frame-pointer",
            "-fno-asynchronous-unwind-tables",
        ),
    ],
    ids=" ".join,
)
def test_other_builds_reach_the_entry(perch, flags):
    stacks = perch.record(perch.compile("unwinding.c", *flags), "signalled").stacks()
    own = stacks.ending("leaf")
    assert stacks.percent(own) > 80, stacks
    assert own.share("_start", "main", "signalled", "raises", "handler", "leaf") > 99, own


@x86_only
@pytest.mark.parametrize(
    "chain", [("realigns",), ("keeps_cfa_in_rbx", "spoils_rbx"), ("bare_leaf",)], ids="-".join
)
def test_assembly_that_can_be_followed_is_whole(perch, assembly, chain):
    stacks = perch.record(assembly, chain[0]).stacks()
    assert_all_through(stacks, chain[-1], "_start", "main", f"calls_{chain[0]}", *chain)


@x86_only
@pytest.mark.parametrize("function", ["junk_in_rbp", "hides_caller"])
def test_assembly_without_tables_is_followed_to_its_return(perch, function):
    program = perch.compile("assembly.c", "-fno-omit-frame-pointer")
    own = perch.record(program, function).stacks().ending(function)
    assert own.whole().ending("main", f"calls_{function}", function).total == own.total > 100, own


@x86_only
def test_assembly_that_cannot_be_followed_gets_no_invented_callers(perch):
    program, function = perch.compile("assembly.c", "-fno-omit-frame-pointer"), "returns_unseen"
    own = perch.record(program, function).stacks().ending(function)
    marked = own.ending(TRUNCATED, function)
    assert marked.total > 100
    assert marked.total + own.ending("main", f"calls_{function}", function).total == own.total, own


# Shortened where the program allows it; `make bench` runs them in full.
STOCK_PROGRAMS = {
    "python3": (99.5, ["/usr/bin/python3", WORKLOADS / "documents.py", 200]),
    "sqlite3": (99.5, ["sqlite3", ":memory:", "-init", WORKLOADS / "tables.sql", ".quit"]),
    "g++": (99.5, ["g++", "-O2", "-c", WORKLOADS / "words.cpp"]),
    "clang++": (96.5, ["clang++", "-O2", "-std=c++17", "-c", WORKLOADS / "words.cpp"]),
}


@pytest.mark.parametrize("name", STOCK_PROGRAMS)
def test_stock_programs_reach_their_entry(perch, name):
    least, command = STOCK_PROGRAMS[name]
    recording = perch.record(*command, flags=("-F", 2999))
    stacks = recording.stacks("--no-inline")
    whole = stacks.whole()
    assert stacks.percent(whole) >= least
    assert stacks.total - whole.total == recording.info()["truncated"]
    # What is called whole must really come from the program's start.
    from_start = whole.where(lambda frames: "__libc_start_main" in frames[1:2])
    assert whole.percent(from_start) > 97, whole
