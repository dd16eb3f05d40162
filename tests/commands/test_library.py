"""libperch, as installed, in programs of an ordinary user."""

import re
import subprocess

import pytest
from support.confined import box_fixture, seconds  # noqa: F401
from support.harness import PERCH, ROOT, output_of, wait_until

EXAMPLE, BUILD_EXAMPLE = re.findall(
    r"```(?:c|sh)\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.DOTALL
)[:2]
PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(example CXX)
find_package(perch 0.1 REQUIRED)
foreach(kind perch static)
  add_executable(with_${kind} example.cpp)
  target_link_libraries(with_${kind} perch::${kind})
endforeach()
"""


@pytest.fixture(scope="module")
def prefix(box):
    """Moved after installing."""
    output_of("cmake", "--install", PERCH.parent, "--prefix", box.folder / "first")
    return (box.folder / "first").rename(box.folder / "installed")


@pytest.fixture(scope="module")
def phases(box, prefix):
    lib = prefix / "lib"
    flags = [f"-I{prefix}/include", f"-L{lib}", "-lperch", f"-Wl,-rpath,{lib}"]
    return box.compile("phases.c", *flags)


def run(box, *command, status=0, **options):
    process = box.perch.spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    out, err = process.communicate(timeout=180)
    assert (process.returncode, err) == (status, "")
    return out


def check_phases(recording, count):
    stacks = recording.stacks()
    inside = seconds(recording, stacks.whole().through("inside"))
    assert inside == pytest.approx(0.3 * count, rel=0.2)
    assert "outside" not in stacks.names()


def test_the_example_in_the_docs(box, prefix):
    (box.folder / "example.c").write_text(EXAMPLE)
    env = {
        "PATH": f"{prefix}/bin:/usr/bin:/bin",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
    }
    assert "collatz" in run(box, "sh", "-ec", BUILD_EXAMPLE, env=env)
    recording = box.perch.open("phase.data")
    assert recording.info()["complete"] and recording.stacks().share("main", "collatz") > 95


def test_cmake_finds_both_libraries_for_cpp(box, prefix):
    project = box.folder / "project"
    project.mkdir()
    (project / "CMakeLists.txt").write_text(PROJECT)
    (project / "example.cpp").write_text(
        "#include <perch/perch.h>\n"
        "int main() { perch *p = perch_open(nullptr); return perch_start(p) || perch_close(p); }"
    )
    output_of("cmake", "-S", project, "-B", project, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", project)
    run(box, project / "with_perch")
    run(box, project / "with_static", env={"PATH": f"{prefix}/bin"})


@pytest.mark.parametrize("library, flag", [("libperch.so", "--dynamic"), ("libperch.a", "-g")])
def test_it_exports_only_its_own_names_and_cannot_end_or_print(prefix, library, flag):
    def names(which):
        listing = output_of("nm", flag, which, "--format=just-symbols", prefix / "lib" / library)
        return {name.partition("@")[0] for name in listing.split()}

    assert "perch_open" in names("--defined-only")
    assert all(name.startswith("perch_") for name in names("--defined-only"))
    assert not names("--undefined-only") & {"exit", "abort", "__assert_fail", "stderr", "stdout"}


@pytest.mark.parametrize("forbidden", [False, True], ids=["plain", "perf-forbidden"])
@pytest.mark.parametrize("scenario, count", [("two_phases", 2), ("one_thread", 1)])
def test_only_what_was_chosen_is_recorded(box, phases, scenario, count, forbidden):
    assert run(box, *(box.under() if forbidden else []), phases, scenario) == ""
    recording = box.perch.open("phases.data")
    assert recording.info()["complete"]
    assert not forbidden or recording.info()["sampler"] == "ptrace"
    check_phases(recording, count)


def test_saving_and_then_crashing_leaves_both(box, phases):
    run(box, phases, "saves", status=-9)
    check_phases(box.perch.open("saved.data"), 1)

    def is_complete():
        return box.perch.open("phases.data").info()["complete"]

    wait_until(is_complete, "the helper has completed the file")
    check_phases(box.perch.open("phases.data"), 2)


def test_ten_thousand_starts_and_stops_under_record_paused(box, phases):
    (box.folder / "phases.data").unlink(missing_ok=True)
    recording = box.record(phases, "switches_often", flags=["--paused"])
    assert recording.info()["sampler"] == "signal"
    assert not (box.folder / "phases.data").exists()
    check_phases(recording, 1)


def test_failures_name_their_cause(box, phases):
    causes = ["options.size", "/nowhere/phases.data", "/nowhere/perch", "running", "thread 1"]
    lines = run(box, phases, "fails").splitlines()
    assert len(lines) == len(causes)
    for cause, line in zip(causes, lines):
        assert cause in line
