"""perch annotate: shares of lines and instructions, and only ever the code that was sampled."""

import json
import os
import re
import shutil
import time

import pytest
from support import synthetic
from support.harness import NOBODY, PROGRAMS
from support.marks import x86_only
from support.names import line_of, tool

FAST = ("-F", "4000")
HOT, WARM, CALL = (line_of("annotated.c", text) for text in ("three q", "one q", "a call"))
HOT_TEXT = "/* three quarters */"


def annotate(recording, *options):
    return json.loads(recording.read("annotate", "--format", "json", *options))["functions"]


def lines(function, kind="instruction"):
    return [line for line in function["lines"] if line["kind"] == kind]


def total(some_lines, key="self"):
    return sum(line[key] for line in some_lines)


class Project:
    """A copy of the source that a test may edit, built and recorded."""

    def __init__(self, perch, *flags, rounds=25, env=None):
        self.perch = perch
        self.source = perch.folder / "project" / "src" / "annotated.c"
        self.source.parent.mkdir(parents=True)
        shutil.copy(PROGRAMS / "annotated.c", self.source)
        self.program = perch.compile(self.source, f"-DROUNDS={rounds}", *flags)
        self.recording = perch.record(self.program, flags=FAST, env=env)

    def text(self, *options):
        return self.recording.read("annotate", *options)

    def code(self):
        return [line["bytes"] for line in lines(annotate(self.recording)[0])]

    def edit(self):
        self.source.write_text("/* a new first line */\n" + self.source.read_text())

    def rebuild(self, *flags):
        self.perch.compile(self.source, "-DROUNDS=7", *flags)


@pytest.fixture(scope="module")
def loops(module_perch):
    return Project(module_perch, "-g", rounds=250)


def test_lines_and_instructions_get_their_true_shares(loops):
    (function,) = annotate(loops.recording)
    assert (function["symbol"], function["notes"]) == ("two_loops", [])
    hot, warm = function["hottest"][:2]
    assert (hot["line"], warm["line"]) == (HOT, WARM) and HOT_TEXT in hot["text"]
    assert hot["self_percent"] == pytest.approx(75, abs=6)
    assert hot["self_low"] < hot["self_percent"] < hot["self_high"]
    for kind in ("part", "source", "instruction"):
        assert total(lines(function, kind)) == pytest.approx(function["self"])
    assert function["self"] == loops.recording.rows("--no-inline")["two_loops"]["self"]
    busiest = max(lines(function), key=lambda line: line["self"])
    assert busiest["line"] == HOT and re.match(r"dec|jne|subs|b\.ne", busiest["text"])


def test_the_instructions_are_those_of_objdump(loops):
    listing = tool(loops.perch, "objdump", "-w", "--disassemble=two_loops", loops.program)
    addresses = [line["address"] for line in lines(annotate(loops.recording)[0])]
    assert addresses == ["0x" + at for at in re.findall(r"^ +(\w+):\t", listing, re.M)]


def test_the_text_has_the_summary_first_and_names_targets(loops):
    text = loops.text()
    assert text.startswith("two_loops in annotated: ")
    assert re.search(rf"\d% ±[\d.]+ .*annotated\.c:{HOT} +SPIN", text)
    assert text.index(f".c:{HOT}") < text.index(f".c:{WARM}") < text.index("<callee>")
    assert "<fflush@plt>" in text and re.search(r"> \w+: ", text) and "<two_loops+0x" in text


def test_a_call_shows_what_its_callee_costs(loops):
    callee = loops.recording.rows()["callee"]["total"]
    (call,) = (line for line in lines(annotate(loops.recording)[0]) if line["target"] == "callee")
    assert (call["line"], call["in_calls"]) == (CALL, callee)
    assert "<two_loops>" in loops.text("main")
    hidden = annotate(loops.recording, "--hide", "^callee$")[0]
    assert next(line["self"] for line in hidden["hottest"] if line["line"] == CALL) >= callee * 0.9


@pytest.mark.parametrize(
    "words", [("callee",), ("-s", "callee"), ("--symbol=callee", "--stdio", "-l"),
              ("perch.data", "callee"), ("callee", "perch.data"), ("--symbols", "callee")],
    ids=" ".join,
)
def test_ways_to_choose_a_function(loops, words):
    assert loops.perch.run("annotate", *words).stdout.startswith("callee in annotated: ")


def test_a_limit_shows_every_function_above_it(loops):
    functions = annotate(loops.recording, "--percent-limit", "5")
    assert [function["symbol"] for function in functions] == ["two_loops", "callee"]


def test_filters_and_shares_of_the_recording(loops):
    (whole,) = annotate(loops.recording, "--percent-type", "global-period")
    assert total(lines(whole), "self_percent") == pytest.approx(whole["self_percent"], abs=0.1)
    (half,) = annotate(loops.recording, "--time", "0%-50%")
    assert 0.2 < half["self"] / whole["self"] < 0.8


@x86_only
def test_other_forms_of_the_listing(loops):
    assert "%ecx" in loops.text() and "dec     ecx" in loops.text("-M", "intel")
    assert re.search(r"ffc9 +dec", loops.text("--asm-raw"))
    assert "SPIN" not in loops.text("--no-source") and "%ecx" in loops.text("--no-source")
    assert "SPIN" in loops.text("--no-asm") and "%ecx" not in loops.text("--no-asm")
    assert f"{loops.source}:{HOT}" in loops.text("-P", "--summary")


@pytest.mark.parametrize(
    "words, status, message",
    [
        (("two_lopos",), 1, "did you mean 'two_loops'"),
        (("main", "callee"), 2, "one function at a time"),
        (("--source-dir", "nowhere"), 1, "nowhere is not a folder"),
        (("--objdump", "x"), 2, "Capstone"),
        (("-M", "motorola"), 2, "intel"),
        (("absent.data",), 1, "absent.data"),
    ],
)
def test_mistakes_get_one_line(loops, words, status, message):
    result = loops.perch.run("annotate", *words, status=status)
    assert message in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


def test_inlined_code_stands_under_its_own_file(perch):
    program = perch.compile("naming/inlined.c", PROGRAMS / "naming" / "other_file.c", "-g")
    recording = perch.record(program, flags=FAST)
    outer_call = line_of("naming/inlined.c", "the outer call")
    heading = rf"inlined\.h: innermost \[inlined at line {outer_call}\]\n.*the hot line"
    assert re.search(heading, recording.read("annotate"))
    (host,), (inner,) = annotate(recording), annotate(recording, "innermost")
    assert host["symbol"] == "host" and host["hottest"][0]["inlined"] == "innermost"
    assert [line["address"] for line in lines(inner)] == [
        line["address"] for line in lines(host) if line["inlined"] == "innermost"
    ]
    assert inner["self"] == recording.rows()["innermost"]["self"]


def test_a_method_is_found_without_its_scopes(perch):
    recording = perch.record(perch.compile("naming/scopes.cpp", "-g"), flags=FAST)
    name = "outer::(anonymous namespace)::hidden_function"
    for word in ("hidden_function", name, f"{name}(double)"):
        assert [function["symbol"] for function in annotate(recording, word)] == [name]


@x86_only
def test_calls_through_the_offset_table_are_named(perch):
    assert re.search(r"\(%rip\) <fflush>", Project(perch, "-fno-plt").text())


def test_without_debug_information_there_is_assembly_alone(perch):
    (function,) = annotate(Project(perch, "-s").recording)
    assert function["symbol"].startswith("annotated+0x") and not lines(function, "source")
    assert function["hottest"][0]["kind"] == "instruction"
    assert function["notes"] == ["no source: annotated has no line information here"]


def test_moved_sources(perch):
    project = Project(perch, "-g")
    shutil.copytree(perch.folder / "project", perch.folder / "moved", copy_function=shutil.copy)
    shutil.rmtree(perch.folder / "project")
    assert HOT_TEXT not in project.text() and "--source-dir" in project.text()
    assert f"annotated.c:{HOT}" in project.text() and "<callee>" in project.text()
    depth = str(len(perch.folder.parts))
    for options in (("--source-dir", "moved"), ("--source-dir", ".", "--source-dir", "moved/src"),
                    ("--prefix", "moved", "--prefix-strip", depth)):
        assert HOT_TEXT in project.text(*options) and "Note" not in project.text(*options)


def test_after_a_rebuild_the_old_code_is_shown_and_edited_source_is_not(perch):
    project = Project(perch, "-g")
    code, original = project.code(), project.source.read_text()
    project.edit()
    project.rebuild("-g", "-O0")
    assert project.code() == code
    assert "annotated.c has changed since it was recorded" in project.text()
    assert "SPIN" not in project.text()
    project.source.write_text(original)
    project.program.unlink()
    assert HOT_TEXT in project.text() and "Note" not in project.text()


def test_a_rewrite_in_place_does_not_reach_the_copy(perch):
    project = Project(perch, "-g")
    code = project.code()
    project.program.write_bytes(b"\0" * project.program.stat().st_size)
    assert project.code() == code


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_another_build_is_never_used(perch, identity):
    project = Project(perch, "-g", identity, env={"PERCH_CACHE_MB": "0"})
    assert project.code() and not (perch.folder / ".cache").exists()
    time.sleep(0.02)  # file times move in ticks
    project.rebuild("-g", identity)
    (function,) = annotate(project.recording)
    assert not lines(function) and function["hottest"][0]["line"] == HOT
    assert re.search("no assembly: .*annotated has (been replaced|changed)", function["notes"][0])


def test_without_a_checksum_a_newer_source_is_marked(perch):
    project = Project(perch, "-g", env={"PERCH_CACHE_MB": "0"})
    project.edit()
    assert f"annotated.c:{HOT} [may have changed]" in project.text()
    assert annotate(project.recording)[0]["hottest"][0]["doubtful"]


def test_with_neither_code_nor_lines_the_reason_is_given(perch):
    project = Project(perch, env={"PERCH_CACHE_MB": "0"})
    project.program.unlink()
    assert "annotated is not here any more" in perch.run("annotate", status=1).stderr


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: b"\xef\xbb\xbf" + text.replace(b"    ", b"\t").rstrip(),
        lambda text: text.replace(b"/* one", b"/* \x1b[2J \xe9 one"),
    ],
    ids=["crlf", "cr", "mark and tabs", "escape and latin-1"],
)
def test_ordinary_variations_of_a_source(perch, change):
    source = perch.folder / "varied.c"
    source.write_bytes(change((PROGRAMS / "annotated.c").read_bytes()))
    text = perch.record(perch.compile(source, "-g", "-DROUNDS=25"), flags=FAST).read("annotate")
    assert re.search(rf"varied\.c:{HOT} +SPIN\(3000000\); /\* three quarters \*/\n", text)
    assert text.replace("\n", "").isprintable()


def cached(perch, folder=".cache"):
    return [path for path in (perch.folder / folder).glob("perch/binaries/*") if not path.suffix]


def test_the_cache_is_private_bounded_and_for_own_binaries(perch):
    environment = {"PERCH_CACHE_MB": "1", "XDG_CACHE_HOME": str(perch.folder / "xdg")}
    program = perch.compile("annotated.c", "-DROUNDS=5")
    intact = program.read_bytes()
    identity = re.search(r"Build ID: (\w+)", tool(perch, "readelf", "-n", program))[1]
    builds = [f"{number:02}{identity[2:]}" for number in range(6)]
    for build in builds:
        renamed = intact.replace(bytes.fromhex(identity), bytes.fromhex(build))
        program.write_bytes(renamed.ljust(250_000))
        perch.record(program, flags=FAST, env=environment)
    assert sorted(path.name for path in cached(perch, "xdg")) == builds[2:]
    assert all(path.stat().st_mode & 0o077 == 0 for path in (perch.folder / "xdg").rglob("*"))


def test_root_leaves_nothing_in_another_users_cache(root_perch):
    program = root_perch.compile("annotated.c", "-DROUNDS=5")
    theirs, target = root_perch.folder / "theirs", root_perch.folder / "target"
    for folder in (theirs, target):
        folder.mkdir()
    os.chown(theirs, NOBODY, NOBODY)
    for chosen in (theirs, theirs / "cache"):
        root_perch.record(program, flags=FAST, env={"XDG_CACHE_HOME": str(chosen)})
    assert not list(theirs.iterdir()) and len(cached(root_perch)) == 1

    shutil.rmtree(root_perch.folder / ".cache" / "perch")
    (root_perch.folder / ".cache" / "perch").symlink_to(target)
    root_perch.record(program, flags=FAST)
    assert not list(target.iterdir())

    (root_perch.folder / ".cache" / "perch").unlink()
    os.chown(program, NOBODY, NOBODY)
    root_perch.record(program, flags=FAST)
    assert not cached(root_perch)


def test_the_vdso_and_stubs(perch):
    source = perch.folder / "clock.c"
    source.write_text(
        "#include <time.h>\n#include <stdlib.h>\nint main(void) { struct timespec t;\n"
        "for (int i = 0; i < 2000000; i++) clock_gettime(CLOCK_MONOTONIC, &t);\n"
        "for (int i = 0; i < 50000000; i++) free(0); }\n"
    )
    recording = perch.record(perch.compile(source, "-fno-builtin"), flags=FAST)
    (in_vdso,), (stub,) = annotate(recording, "--dsos", "[vdso]"), annotate(recording, "free@plt")
    assert in_vdso["dso"] == "[vdso]" and total(lines(in_vdso)) > 10
    assert any(re.match("jmp|br", line["text"]) for line in lines(stub))


def kept_code(perch, arch, code, samples):
    """A recording of a JIT's function at 0x1000, with a sample at each of these offsets."""
    segment = synthetic.Segment()
    for offset in samples:
        frame = synthetic.Frame("jitted", "[jit]", start=0x1000, offset=0x1000 + offset,
                                kind=synthetic.JIT)
        segment.add([frame])
    kind, _, *names = segment.tables[synthetic.OBJECTS][0]
    segment.tables[synthetic.OBJECTS][0] = (kind, arch, *names)
    data = bytes.fromhex(code)
    segment.tables[synthetic.CODE].append((0, 0x1000, len(data), data))
    return lines(annotate(synthetic.save(perch, segment))[0])


X86_64, I386, ARM64, THUMB = 1, 2, 3, 5
UNKNOWN = "(unknown)"


@pytest.mark.parametrize(
    "arch, listing",
    [
        # vpdpbusd with a displacement, tileloadd, vaddph, serialize, gf2p8affineqb
        (X86_64, {"62f27548508000010000": None, "c4e27b4b0408": None, "62f57c4858c1": None,
                  "0f01e8": None, "660f3acec155": None, "ffc9": "dec", "75dd": "jne", "c3": "ret"}),
        (I386, {"c4e27150c2": None, "c401": "les", "49": "dec", "75f6": "jne", "c3": "ret"}),
        # SVE's ptrue and ld1w
        (ARM64, {"e0e39825": None, "00a040a5": None, "290500f1": "subs", "a1ffff54": "b.ne"}),
        # Armv8.1-M's dls
        (THUMB, {"40f001e0": None, "0138": "subs", "4ff00101": "mov", "f9d1": "bne"}),
    ],
    ids=["x86-64", "i386", "arm64", "thumb"],
)
def test_kept_code_with_instructions_that_are_not_known(perch, arch, listing):
    found = kept_code(perch, arch, "".join(listing), samples=[0])
    assert [line["bytes"] for line in found] == list(listing)
    for line, mnemonic in zip(found, listing.values()):
        assert line["text"].startswith(mnemonic or "")
    assert [line["target"] for line in found if line["target"]] == ["jitted"]


def test_a_sample_brings_the_listing_back_in_step_after_data(perch):
    found = kept_code(perch, X86_64, "eb02" "48b8" "ffc9" "75fc" "90909090" "c3", samples=[4, 4, 6])
    assert [line["text"].split()[0] for line in found[:4]] == ["jmp", UNKNOWN, "decl", "jne"]
    assert [line["self"] for line in found[:4]] == [0, 0, 2, 1]


def test_a_kernel_that_is_not_this_one_is_explained(perch):
    segment = synthetic.Segment().add(["main", synthetic.kernel("vfs_read")], 10)
    synthetic.save(perch, segment)
    assert "cannot annotate vfs_read: the kernel's code" in perch.run("annotate", status=1).stderr
