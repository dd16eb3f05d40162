"""Names, stacks and the ETW session under Wine."""

import os
import subprocess
from collections import Counter

import pytest
from support import pe
from support.harness import PERCH
from support.names import line_of, tool
from support.wine import BUILD, ENVIRONMENT, WINE

SHAPES = {"pushes", "allocates", "probes", "realigns", "tail_calls", "by_hand", "leaf", "switches"}


def output_of(wine, *command):
    process = wine.spawn(*command, stdout=subprocess.PIPE)
    text = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return text


@pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("clang", "-O2"), ("clang", "-O0")])
def test_every_instruction_has_its_true_callers(wine, compiler, level):
    program = pe.build(wine, compiler, "single_step.c", "steps.exe", level, "-DWIN32_LEAN_AND_MEAN")
    images = []
    for name, base in map(str.split, output_of(wine, program).splitlines()):
        images += [program if name == "self" else pe.WINE_DLLS / f"{name}.dll", base]
    with open(wine.folder / "steps.bin", "rb") as steps:
        lines = tool(wine, PERCH.parent / "tools" / "walk_steps", *images, stdin=steps).splitlines()
    assert not [line for line in lines if not line.startswith("right ")]
    places = [line.split()[1:3] for line in lines]
    assert {function for _, function in places} >= SHAPES | {"___chkstk_ms", "qsort@thunk"}
    steps_in = Counter(image for image, _ in places)
    assert min(steps_in[image] for image in ("steps.exe", "ntdll.dll", "msvcrt.dll")) > 1000


def build_decorated(wine, target, output, *flags):
    source = pe.SOURCES / "decorated.cpp"
    tool(wine, "clang", f"--target={target}", "-O2", "-fno-exceptions", *flags, "-c", source)
    kernel32 = tool(wine, f"{pe.MINGW}-gcc", "-print-file-name=libkernel32.a").strip()
    (wine.folder / output).parent.mkdir(exist_ok=True)
    tool(wine, "lld-link", "/debug", "/pdbaltpath:%_PDB%", "/entry:entry", "/subsystem:console",
         "/nodefaultlib", "decorated.o", kernel32, f"/out:{output}")
    return wine.folder / output


@pytest.fixture(scope="module")
def parted(module_wine):
    """A program of Microsoft's ABI, whose PDB is elsewhere. Another build's lies beside it."""
    abi = "x86_64-pc-windows-msvc"
    own = build_decorated(module_wine, abi, "symbols é/app.exe", "-g", "-gcodeview")
    other = build_decorated(module_wine, abi, "bin/app.exe", "-g", "-gcodeview", "-Dinner=other")
    return own.replace(other)


def test_a_pdb_on_the_symbol_path_gives_inlined_frames_and_lines(module_wine, parted):
    folder = "Z:" + str(module_wine.folder / "symbols é").replace("/", "\\")
    recording = module_wine.record(parted, env={"_NT_SYMBOL_PATH": folder})
    stacks = recording.stacks()
    callers = ("start", "`anonymous namespace'::repeat<...>", "start::<lambda_0>::operator()")
    assert stacks.share(*callers, "geometry::Shape::area") > 50, stacks
    assert stacks.through("geometry::Shape::area", "outer", "inner").total, stacks
    report = recording.read("report", "--stdio", "--sort", "srcline")
    assert f"decorated.cpp:{line_of('windows/decorated.cpp', '// in inner')}" in report


def test_a_pdb_of_another_build_is_refused(module_wine, parted):
    recording = module_wine.record(parted)
    assert "app.pdb does not match" in recording.result.stderr
    stacks = recording.stacks()
    assert not stacks.names() & {"start", "outer", "other"}
    assert stacks.share("geometry::Shape::area") > 50, stacks  # an export, demangled
    assert "geometry::Shape::area(int)const" in recording.read("script", "--full-names")


def test_public_symbols_do_not_name_their_neighbours(wine):
    """The PDB of objects without debug information, and with GNU's mangling."""
    program = build_decorated(wine, pe.MINGW, "app.exe")
    stacks = wine.record(program).stacks().ending("geometry::Shape::area")
    ((frames, _),) = stacks.pairs
    assert [frame.partition("+0x")[0] for frame in frames[-4:-1]] == ["start", "app.exe", "app.exe"]


def test_a_replaced_file_lends_no_names(wine):
    program = pe.build(wine, "gcc", "one_of_two.c", "app.exe")
    other = pe.build(wine, "gcc", "one_of_two.c", "other.exe", "-DNAME=second")
    process = wine.spawn(program, 2_000_000, stdout=subprocess.PIPE)
    pid = process.stdout.readline().strip()
    other.replace(program)
    result = wine.run("record", "-p", pid, "--wall", "--duration", "0.5")
    assert "app.exe is not the file that was loaded" in result.stderr
    stacks = wine.open().stacks()
    assert stacks.total and not stacks.names() & {"second", "main"}, stacks


def test_the_linux_perch_sees_into_wine(perch, wine):
    program = pe.build(perch, "gcc", "one_of_two.c", "app.exe")
    stacks = perch.record(WINE, program, 3000, env=ENVIRONMENT).stacks().ending("first")
    assert stacks.percent(stacks.whole().through("RtlUserThreadStart", "main")) > 95, stacks


def test_etw_fails_where_no_event_arrives(wine):
    result = wine.run("record", "--sampler", "etw", "--", "cmd", "/c", "echo ran", status=125)
    assert "no event arrived from ETW" in result.stderr
    assert not result.stdout and not os.listdir(wine.folder)


@pytest.mark.parametrize("part, words", [("silent", "no event"), ("denied", "administrator")])
def test_etw_says_why_a_session_is_of_no_use(wine, part, words):
    wine.program = BUILD / "perch_etw_double.exe"
    command = ("record", "--sampler", "etw", "--", "cmd", "/c", "exit")
    assert words in wine.run(*command, status=125, env={"ETW_DOUBLE": part}).stderr


def test_the_etw_session_passes_on_what_a_logger_sends(wine, parted):
    wine.program = BUILD / "perch_etw_double.exe"
    recording = wine.record(parted, flags=("--sampler", "etw", "-F", "250"))
    assert "has not been run on real Windows" in recording.result.stderr
    assert "at 250 Hz" in recording.result.stderr and "7 lost" in recording.result.stderr
    stacks = recording.stacks()
    assert stacks.share("RtlUserThreadStart", "RtlAllocateHeap") == 100, stacks
    assert stacks.whole().total == stacks.total
