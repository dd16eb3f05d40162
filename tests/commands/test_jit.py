"""Code that any runtime makes, named by its perf map or its jitdump."""

import os
import subprocess
from pathlib import Path

import pytest
from support.harness import NOBODY, wait_until
from support.marks import needs_root, x86_only
from support.served import Attached

pytestmark = x86_only

A_THEN_B = ("load=leaf:A", "run=0.3", "load=leaf:B", "run=0.6")


class Jit:
    """Runs tests/programs/small_jit.c, and removes the maps that it leaves."""

    def __init__(self, perch, program):
        self.perch = perch
        self.program = program
        self.maps = []

    def map_of(self, pid):
        self.maps.append(Path(f"/tmp/perf-{int(pid)}.map"))
        return self.maps[-1]

    def record(self, *orders, **options):
        recording = self.perch.record(self.program, *orders, "wait", **options)
        self.map_of(recording.result.stdout)
        return recording

    def start(self, *orders):
        """Returns at the first "wait"."""
        process = self.perch.spawn(
            self.program, *orders, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        return process, self.map_of(process.stdout.readline())

    def attach(self, process):
        """Records from a "wait" to the end."""
        recorder = Attached(self.perch, "-p", process.pid)
        process.stdin.close()
        return recorder.finish(interrupt=False)


@pytest.fixture(scope="module")
def program(module_perch):
    return module_perch.compile("small_jit.c")


@pytest.fixture
def jit(perch, program):
    runner = Jit(perch, program)
    yield runner
    for path in runner.maps:
        path.unlink(missing_ok=True)


def doubtful_percent(recording):
    info = recording.info()
    return 100 * info["doubtful"] / info["samples"]


def assert_one_third_two_thirds(recording, tolerance):
    stacks = recording.stacks().whole().through("main", "run_code")
    a, b = (stacks.through(name).total for name in "AB")
    assert 100 * a / (a + b) == pytest.approx(33.3, abs=tolerance), stacks
    assert a + b > 0.9 * recording.info()["samples"], stacks


@pytest.mark.parametrize("file", ["map", "dump"])
def test_an_address_that_held_two_functions_is_split(jit, file):
    recording = jit.record(file, "load=leaf:A", "run=1", "load=leaf:B", "run=2")
    assert_one_third_two_thirds(recording, 2)
    assert doubtful_percent(recording) <= (0 if file == "dump" else 2)
    assert jit.maps[0].exists() == (file == "map"), "the program's own file must stay"


@pytest.mark.parametrize("how", ["memfd map", "memfd dump", "ticks dump", "map dump"])
def test_split_with_other_memory_and_clocks(jit, how):
    recording = jit.record(*how.split(), *A_THEN_B)
    assert_one_third_two_thirds(recording, 3)
    assert doubtful_percent(recording) <= (0 if "dump" in how else 4)


def test_a_dump_that_is_written_at_exit_is_split_too(jit):
    recording = jit.record("late", "dump", *A_THEN_B)
    assert_one_third_two_thirds(recording, 5)
    # Doubt is a part of the real time for which the dump was late, whatever the program got of it.
    info = recording.info()
    assert info["doubtful"] / 997 < 0.05 * info["duration_seconds"]
    text = recording.read("annotate", "B")
    assert text.count("decq") == 1 and "script.toy:11" in text


def test_a_late_record_puts_a_name_that_was_given_in_doubt(jit):
    recording = jit.record("dump", "load=leaf:A", "late", *A_THEN_B[1:])
    assert recording.stacks().share("A") < 35
    assert doubtful_percent(recording) > 90


@pytest.mark.parametrize("orders", [A_THEN_B, ("load=leaf:B", "run=0.6")])
def test_a_map_that_is_written_at_exit_is_in_doubt(jit, orders):
    recording = jit.record("late", "map", *orders)
    assert recording.stacks().share("run_code", "B") > 90
    assert doubtful_percent(recording) > 70
    assert "of samples are in code marked [doubtful]" in recording.read("report")


@pytest.mark.parametrize("earlier, in_doubt", [((), False), (("load=leaf:A",), True)])
def test_a_map_from_before_attach_is_in_doubt_where_lines_overlap(jit, earlier, in_doubt):
    process, _ = jit.start("map", *earlier, "load=framed:B", "wait", "run=0.2")
    recording = jit.attach(process)
    assert recording.stacks().share("run_code", "B", "native_work") > 90
    assert doubtful_percent(recording) == pytest.approx(100 * in_doubt, abs=10)


def test_a_dump_from_before_attach_is_exact(jit):
    process, _ = jit.start("dump", "load=leaf:A", "load=leaf:B", "wait", "run=0.2")
    recording = jit.attach(process)
    assert recording.stacks().share("run_code", "B") > 90
    assert doubtful_percent(recording) == 0


@pytest.mark.parametrize("file", ["map", "dump"])
def test_walks_pass_through_every_shape_of_frame(jit, file):
    shapes = ["framed", "sized"] + ["odd"] * (file == "dump")
    orders = [order for shape in shapes for order in (f"load={shape}:{shape}", "run=0.15")]
    stacks = jit.record(file, *orders).stacks()
    for shape in shapes:
        whole = stacks.whole().ending("main", "run_code", shape, "native_work")
        assert stacks.percent(whole) > 80 / len(shapes), stacks


def test_moved_code_keeps_its_name_lines_and_unwind_data(jit):
    recording = jit.record("dump", "load=odd:mover", "move", "run=0.2")
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole().ending("run_code", "mover", "native_work")) > 90
    assert "script.toy:11" in recording.read("annotate", "mover")


def test_code_that_only_a_map_names_is_kept_for_annotate(jit):
    text = jit.record("map", "load=leaf:spin", "run=0.5").read("annotate", "spin")
    assert "decq" in text and "jne" in text


def test_a_forked_child_has_its_parents_names(jit):
    process, _ = jit.start("map", "load=leaf:inherited", "wait", "fork", "run=0.2")
    assert jit.attach(process).stacks().share("run_code", "inherited") > 85


def test_stacks_do_not_grow_with_samples(jit):
    recording = jit.record("map", "dump", "churn=20000", "load=leaf:A", "run=0.5",
                           flags=["-F", "5000", "--all-user"])
    assert recording.stacks().share("A") > 80
    addresses = recording.report("--sort", "address", "--symbols", "A")["rows"]
    assert len([row for row in addresses if row["self"]]) <= 4
    assert recording.info()["stacks"] < 200


@pytest.mark.parametrize(
    "text, name, note",
    [
        (b"0x@ 0x7 with spaces (and more)\n", "with spaces (and more)", None),
        (b"\xef\xbb\xbf@\t7\tcrlf \r\n\r\n  \n", "crlf", None),
        (b"junk\n-1 2 x\n@ 7 good\n" + b"x" * 70000 + b"\n", "good", "3 lines could not be used"),
        (b"@ 7 whole\n@ 7 hal", "whole", "the last, is incomplete"),
        (b"@ 7 unended", "unended", "the last, is incomplete"),
        (b"@ 7 int a.b.C.run(int, long)\n", "a.b.C.run", None),
    ],
    ids=["prefixes", "crlf", "junk", "half", "unended", "signature"],
)
def test_maps_give_what_is_usable_and_count_the_rest(jit, text, name, note):
    (jit.perch.folder / "lines").write_bytes(text)
    recording = jit.record("load=leaf:x", "map", "write=lines", "run=0.1")
    assert recording.stacks().share("run_code", name) > 80
    said = recording.read("report")
    assert note in said if note else "/tmp/perf-" not in said


def test_a_cut_dump_gives_what_is_usable_and_counts_the_rest(jit):
    process, _ = jit.start("dump", "load=leaf:A", "load=leaf:B", "wait", "run=0.2")
    dump = jit.perch.folder / f"jit-{process.pid}.dump"
    os.truncate(dump, dump.stat().st_size - 5)
    recording = jit.attach(process)
    assert recording.stacks().share("A") > 90 and doubtful_percent(recording) > 90
    assert "is cut short: its last 60 bytes could not be used" in recording.read("report")


def plant(path):
    path.write_text("1000 7fffffffe000 planted\n")
    return path


def make_foreign(path):
    os.chown(plant(path), NOBODY, NOBODY)


@pytest.mark.parametrize(
    "make, reason",
    [
        pytest.param(lambda path, _: make_foreign(path), "it belongs to another user",
                     marks=needs_root),
        (lambda path, _: os.utime(plant(path), (1e9, 1e9)), "it is older than the process"),
        (lambda path, folder: path.symlink_to(plant(folder / "other")), "it is a link"),
        (lambda path, _: os.mkfifo(path), "it is not a regular file"),
    ],
    ids=["foreign", "stale", "link", "fifo"],
)
def test_a_map_that_is_not_the_processs_own_is_not_trusted(jit, make, reason):
    process, path = jit.start("load=leaf:x", "wait", "run=0.1")
    make(path, jit.perch.folder)
    recording = jit.attach(process)
    assert "planted" not in recording.stacks().names()
    assert f"{path} is not trusted: {reason}" in recording.read("report")
    assert recording.stacks().whole().share("main", "run_code") > 90


def test_a_map_that_is_written_anew_is_read_anew(jit):
    process, path = jit.start("map", "load=leaf:old", "wait", "run=0.3", "wait", "run=0.3")
    recorder = Attached(jit.perch, "-p", process.pid)
    print(file=process.stdin, flush=True)
    process.stdout.readline()
    wait_until(lambda: jit.perch.open().info()["samples"] > 100, "the map has been read")
    path.write_text(path.read_text().replace("old", "new"))
    process.stdin.close()
    stacks = recorder.finish(interrupt=False).stacks()
    assert stacks.share("old") > 40 and stacks.share("new") > 40


@pytest.mark.parametrize("how", ["map", "dump", "late map"])
def test_files_are_found_in_a_container(root_perch, program, how):
    script = 'mount -t tmpfs none /tmp; cd /tmp; exec /proc/self/fd/0 "$@"'
    container = ["unshare", "-pmf", "--mount-proc", "sh", "-c", script, "sh"]
    with open(program) as binary:
        recording = root_perch.record(
            *container, *how.split(), "load=leaf:inside", "run=0.4", stdin=binary
        )
    assert recording.stacks().share("inside") > 80


def test_what_was_known_is_named_after_the_recorder_is_killed(jit):
    process, _ = jit.start("dump", "wait", *A_THEN_B, "wait")
    recorder = Attached(jit.perch, "-p", process.pid)
    print(file=process.stdin, flush=True)
    process.stdout.readline()
    recording = jit.perch.open()
    wait_until(lambda: recording.info()["samples"] > 800, "the samples are written")
    recorder.process.kill()
    recorder.process.wait()
    assert not recording.info()["complete"]
    assert_one_third_two_thirds(recording, 6)


def test_an_ordinary_user_gets_the_same(ordinary_perch, program):
    jit = Jit(ordinary_perch, program)
    recording = jit.record("map", *A_THEN_B)
    jit.maps[0].unlink()
    assert_one_third_two_thirds(recording, 3)
