"""The capture format and linker maps, from files with known contents."""

import pytest
from support.firmware import PLACES, RUN, TASK, frames_of, text_capture
from support.harness import output_of

# As version 1 was released. It must always open.
RELEASED = """\
@perch:011500000101000040420f00280000000000000000000000f4fc960e
@perch:0214010000000000000800003412000001060000fa475727
@perch:03160200010000000104000073656e736f72000000000000000000009bb00443
@perch:0416030001e00100000400000000000001a10000000200002104000073eb4dc6
@perch:02140400000000000008000034120000010600001d26adc3
@perch:011505000102000040420f002800000000000000000000009d8d49e6
"""

SOURCE = """
namespace dsp { __attribute__((noinline)) int filter(int x) { return x * x + 7; } }
extern "C" {
__attribute__((noinline)) int first(volatile int *p) { return *p + *p; }
__attribute__((noinline)) static int hidden_behind_a_long_name(volatile int *p) { return *p * *p; }
int start(volatile int *p) { return first(p) + hidden_behind_a_long_name(p) + dsp::filter(*p); }
}
"""
FUNCTIONS = ["dsp::filter", "first", "hidden_behind_a_long_name"]


def read(perch, text, *options):
    (perch.folder / "capture.txt").write_text(text)
    perch.run("import", "capture.txt", *options)
    return perch.open()


def names_by_map(perch, linker, *flags):
    """What the map calls the second instruction of each of FUNCTIONS."""
    (perch.folder / "app.cpp").write_text(SOURCE)
    output_of("arm-none-eabi-g++", "-mcpu=cortex-m3", "-O1", "-g", "-fno-toplevel-reorder",
              "-fno-exceptions", *flags, "-c", "app.cpp", cwd=perch.folder)
    output_of(linker, "-Ttext=0", "-e", "start", "app.o", "-o", "app.elf", "-Map=app.map",
              cwd=perch.folder)
    symbols = output_of("arm-none-eabi-nm", "-C", "app.elf", cwd=perch.folder).splitlines()
    starts = {line[11:].partition("(")[0]: int(line[:8], 16) & ~1 for line in symbols}
    counts = {starts[name] + 2: count for count, name in enumerate(FUNCTIONS, 1)}
    stacks = read(perch, text_capture(frames_of(counts)), "--image", "app.map").stacks()
    return {frames[-1]: count for frames, count in stacks.pairs}


@pytest.mark.parametrize("linker, flags", [
    ("arm-none-eabi-ld", ["-ffunction-sections"]), ("ld.lld", ["-ffunction-sections"]),
    ("ld.lld", [])])
def test_maps_name_static_and_cpp_functions(perch, linker, flags):
    assert names_by_map(perch, linker, *flags) == dict(zip(FUNCTIONS, (1, 2, 3)))


def test_a_function_that_the_map_hides_goes_to_its_object_file(perch):
    names = names_by_map(perch, "arm-none-eabi-ld")
    assert names == {"app.o from dsp::filter(int)": 1, "app.o from first": 5}
    assert "-ffunction-sections" in perch.open().info()["notes"][0]


def test_code_without_symbols_does_not_go_to_the_symbol_before(perch):
    (perch.folder / "app.map").write_text("""Linker script and memory map
.text           0x00000100       0x40
 .text.main     0x00000100       0x10 obj/main.o
                0x00000100                main
 .text          0x00000110       0x20 C:\\Program Files\\lib\\libdsp.a(fft.o)
 *fill*         0x00000130       0x10
.debug_info     0x00000000      0x400
 .debug_info    0x00000000      0x400 obj/main.o
""")
    capture = text_capture(frames_of({0x104: 1, 0x114: 2, 0x134: 3}))
    stacks = read(perch, capture, "--image", "app.map").stacks()
    assert dict(stacks.pairs) == {("main",): 1, ("libdsp.a(fft.o)",): 2, ("app.map+0x134",): 3}


def test_the_released_format_opens(perch):
    recording = read(perch, RELEASED)
    assert dict(recording.stacks().pairs) == {
        ("firmware+0x400",): 30, ("firmware+0x41f", "firmware+0x200"): 10}
    assert recording.report()["weight"] == 40 * 1000000
    assert "sensor" in recording.read("report", "--stdio", "--sort", "thread")
    assert "--image" in recording.info()["notes"][0]


def test_frame_types_and_words_of_later_releases_are_skipped(perch):
    begin, *rest = frames_of({0x100: 5})
    frames = [(RUN, begin[1] + [7, 7]), (99, [1, 2, 3]), (TASK, [9999]), *rest]
    assert read(perch, text_capture(frames)).stacks().total == 5


def test_runs_add_up_and_echoes_do_not(perch):
    run = text_capture(frames_of({0x100: 5, 0x102: 6}))
    assert read(perch, run + run).stacks().total == 22
    assert read(perch, "".join(line * 2 for line in run.splitlines(True))).stacks().total == 11
    other = read(perch, text_capture(frames_of({0x100: 99}, period=5000)) + run)
    assert other.stacks().total == 11 and "left out" in other.info()["notes"][-1]


def test_frame_numbers_wrap(perch):
    begin, _, end = frames_of({0x100: 70000})
    info = read(perch, text_capture([begin, *[(PLACES, [0x1001, 0x100, 0])] * 70000, end])).info()
    assert (info["samples"], info["lost"], len(info["notes"])) == (70000, 0, 1)


@pytest.mark.parametrize("capture, image, cause", [
    (text_capture(frames_of({4: 1}), version=2), "app.map", "needs a later perch"),
    (text_capture(frames_of({4: 1})[1:2], first=1), "app.map", "sampling period"),
    ("@perch:0123\n", "app.map", "no frame"),
    (text_capture(frames_of({4: 1})), "app.map", "not an ELF file, a map"),
    (text_capture(frames_of({4: 1})), "absent.elf", "No such file"),
], ids=["version", "ends", "frames", "map", "absent"])
def test_bad_input_names_its_cause(perch, capture, image, cause):
    (perch.folder / "capture.txt").write_text(capture)
    (perch.folder / "app.map").write_text("a shopping list\n")
    errors = perch.run("import", "capture.txt", "--image", image, status=1).stderr
    assert cause in errors and errors.count("\n") == 1
