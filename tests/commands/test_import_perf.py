"""perf.data, made by the real perf and held against perf's own reading of it."""

import gzip
import os
import random
import re
import shutil
import struct
import subprocess

import pytest
from support.harness import Stacks
from support.marks import PERF, x86_only
from support.perf_file import GUEST, KERNEL, PerfFile, record

DWARF = ("--call-graph", "dwarf,4096")


def perf(perch, *arguments, **options):
    process = perch.spawn(*PERF, *arguments, stderr=subprocess.PIPE,
                          **{"stdout": subprocess.PIPE, **options})
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out


def perf_record(perch, *arguments, name="perf.data"):
    perf(perch, "record", "--no-bpf-event", "-o", name, *arguments)
    return perch.open(name)


def perf_counts(perch, name="perf.data"):
    """Sample records by event."""
    stats = perf(perch, "report", "--stats", "-i", name)
    return {event: int(count)
            for event, count in re.findall(r"^(\S+) stats:\n\s+SAMPLE events: +(\d+)", stats, re.M)}


def assert_true_shares(stacks):
    for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
        assert stacks.share("main", "work", name) == pytest.approx(share, abs=8), stacks


@pytest.fixture(scope="module")
def dwarf(module_perch):
    program = module_perch.compile("shares.c", "-g")
    return perf_record(module_perch, "-e", "cpu-clock", "-F", 1000, *DWARF, program, 0.6)


def test_dwarf_stacks_are_unwound_and_named(dwarf):
    stacks = dwarf.stacks()
    assert stacks.total == sum(perf_counts(dwarf.perch).values())
    assert stacks.percent(stacks.whole()) > 95
    assert_true_shares(stacks)
    assert "shares.c:7" in dwarf.read("report", "--sort", "srcline", "--stdio")
    info = dwarf.info()
    assert info["complete"] and info["sampler"] == "perf.data"
    assert os.uname().nodename in dwarf.read("info")


def test_import_makes_a_small_recording_of_the_same(dwarf):
    perch = dwarf.perch
    assert "samples to perch.data" in perch.run("import", "perf.data").stderr
    assert perch.open().stacks().pairs == dwarf.stacks().pairs
    assert perch.open().path.stat().st_size * 50 < dwarf.path.stat().st_size
    perch.run("import", status=2)


def test_frame_pointers_and_zstd(perch):
    program = perch.compile("shares.c", "-fno-omit-frame-pointer")
    stacks = perf_record(perch, "-e", "cpu-clock", "-F", 2000, "-g", "-z", program, 0.5).stacks()
    assert stacks.total == sum(perf_counts(perch).values())
    assert_true_shares(stacks)


@x86_only
def test_a_32_bit_program(perch):
    program = perch.compile("shares.c", "-m32", "-idirafter", "/usr/include/x86_64-linux-gnu")
    assert_true_shares(perf_record(perch, "-e", "cpu-clock", *DWARF, program, 0.4).stacks())


def test_a_pipe_has_no_build_ids_yet_a_rebuilt_program_lends_no_names(perch):
    program = perch.compile("shares.c")
    command = ("record", "--no-bpf-event", "-e", "cpu-clock", "-z", *DWARF, "-o", "-", program, 0.4)
    source = perch.spawn(*PERF, *command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    copier = perch.spawn("tee", "pipe.data", stdin=source.stdout, stdout=subprocess.PIPE)
    assert_true_shares(Stacks.parse(perch.run("export", "-i", "-", stdin=copier.stdout).stdout))
    assert_true_shares(perch.open("pipe.data").stacks())
    perch.compile("shares.c", "-Dsixty=impostor")
    assert not {"sixty", "impostor"} & perch.open("pipe.data").stacks().names()


@pytest.mark.parametrize("clock", [(), ("--clockid", "monotonic")], ids=["gzipped", "piped"])
def test_a_copy_made_for_reading_does_not_vouch_for_a_changed_program(perch, clock):
    running = perch.spawn(perch.compile("shares.c"), 30)
    with open(perch.folder / "piped", "w") as piped:
        perf(perch, "record", "--no-bpf-event", *clock, "-e", "cpu-clock", "-o", "-", "-p",
             running.pid, "sleep", 0.3, stdout=piped)
    running.kill()
    running.wait()
    (perch.folder / "piped.gz").write_bytes(gzip.compress((perch.folder / "piped").read_bytes()))

    def names():
        if not clock:
            return perch.open("piped.gz").stacks().names()
        source = perch.spawn("cat", "piped", stdout=subprocess.PIPE)
        return Stacks.parse(perch.run("export", "-i", "-", stdin=source.stdout).stdout).names()

    assert "sixty" in names()
    same_inode = perch.folder / "shares"
    same_inode.write_bytes(same_inode.read_bytes().replace(b"sixty", b"wrong"))
    assert not {"sixty", "wrong"} & names()


def test_a_program_that_was_only_linked_meanwhile_keeps_its_names(perch):
    program = perch.compile("shares.c")
    flags = ["-e", "cpu-clock", "--clockid", "monotonic", "--no-buildid"]
    recording = perf_record(perch, *flags, "sh", "-c", f"{program} 0.2; sleep 0.1; ln {program} b")
    assert recording.stacks().share("sixty") > 40


def test_a_rebuilt_program_is_found_in_perfs_cache_or_not_at_all(perch):
    perch.compile("shares.c")
    recording = perf_record(perch, "-e", "cpu-clock", *DWARF, "./shares", 0.4)
    perch.compile("shares.c", "-Dsixty=impostor")
    assert_true_shares(recording.stacks())
    shutil.rmtree(perch.folder / ".debug")
    assert not {"sixty", "impostor"} & recording.stacks().names()
    assert "shares was replaced" in recording.read("report", "--stdio")


def test_events_and_groups_keep_their_names_and_counts(perch):
    events = "{cpu-clock,page-faults/period=3/},task-clock/name=mine/"
    recording = perf_record(perch, "-e", events, perch.compile("shares.c"), 0.1)
    counts = perf_counts(perch)
    assert len(counts) == 3 and "mine" in counts
    assert {name: recording.report("--event", name)["samples"] for name in counts} == counts


def test_a_leaders_samples_weigh_what_each_member_counted(perch):
    recording = perf_record(perch, "-e", "{cpu-clock,page-faults}:S", "/usr/bin/python3", "-c", "1")
    lines = [line.split() for line in perf(perch, "script", "-F", "period,event").splitlines()]
    for name in ("cpu-clock", "page-faults"):
        periods = [int(period) for period, event in lines if event.startswith(name)]
        assert recording.stacks("--event", name, "--weight", "period").total == sum(periods) > 0


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_tracepoints_have_their_fields_and_the_kernel_its_names(root_perch, output):
    with open(root_perch.folder / "piped", "w") as piped:
        perf(root_perch, "record", "--no-bpf-event", "-g", "-e", "sched:sched_process_exec", "-o",
             output, "/bin/true", stdout=piped)
    recording = root_perch.open("piped" if output == "-" else output)
    assert "filename=/bin/true" in recording.read("script")
    assert recording.report()["event"] == "sched:sched_process_exec"
    assert any("execve" in name for name in recording.stacks().names())

    # The same kernel at other addresses, as after a restart.
    data = bytearray(recording.path.read_bytes())
    data[data.index(b"[kernel.kallsyms]_") - 5] ^= 1
    (root_perch.folder / "moved").write_bytes(data)
    moved = root_perch.open("moved")
    assert not any("execve" in name for name in moved.stacks().names())
    assert "kernel has moved" in moved.read("report", "--stdio")


def test_cut_and_unfinished_files_give_what_they_hold(dwarf):
    data, perch = dwarf.path.read_bytes(), dwarf.perch
    whole = dwarf.stacks().total
    (perch.folder / "cut").write_bytes(data[:len(data) // 2])
    start, size = struct.unpack_from("<QQ", data, 40)
    (perch.folder / "killed").write_bytes(data[:48] + bytes(8) + data[56:start + size])
    cut, killed = perch.open("cut"), perch.open("killed")
    assert cut.stacks().total == pytest.approx(whole / 2, rel=0.1)
    assert killed.stacks().total == whole
    assert_true_shares(killed.stacks())
    assert not cut.info()["complete"] and not killed.info()["complete"]
    assert "cut short" in perch.run("import", "cut").stderr


def test_damage_never_crashes(perch):
    recording = perf_record(perch, "-e", "{cpu-clock,faults}:S", "--call-graph", "dwarf,64", "true")
    data, generator = recording.path.read_bytes(), random.Random(7)
    statuses = set()
    for _ in range(60):
        damaged = bytearray(data)
        for _ in range(8):
            place = generator.randrange(generator.choice([600, len(data)]))
            damaged[place] = generator.choice([0, 1, 0x80, 0xFF])
        (perch.folder / "damaged").write_bytes(damaged)
        statuses.add(perch.run("report", "--stdio", "damaged", status=None).returncode)
    assert statuses == {0, 1}


@pytest.mark.parametrize("machine", ["armv7l", "i686", "aarch64"])
def test_another_machines_file_gives_offsets_though_the_paths_exist_here(perch, machine):
    made = PerfFile(machine)
    made.map("/bin/sh", 0x10000, time=1, offset=0x4000)
    made.map("[kernel.kallsyms]_text", 0xC0000000, time=0, mode=KERNEL)
    made.sample(5, 0x10010, 0x10021)
    made.sample(6, 0xC0000040, mode=KERNEL)
    made.sample(7, 0xC0000040, mode=GUEST)
    assert {frames[1:] for frames, _ in made.save(perch).stacks().pairs} == {
        ("sh+0x4020", "sh+0x4010"), ("[kernel]+0xc0000040_[k]",), ()}


def test_records_take_effect_in_order_of_time_across_rounds(perch):
    made = PerfFile("x86_64")
    made.map("/first", 0x10000, time=10)
    made.sample(20, 0x10001)
    made.sample(40, 0x10002)
    made.end_round()
    made.map("/second", 0x10000, time=30)
    made.end_round()
    assert made.save(perch).stacks().names() == {"[truncated]", "first+0x1", "second+0x2"}


@pytest.mark.parametrize("counted, lost", [(False, 12), (True, 7)])
def test_loss_and_throttling_are_counted_once(perch, counted, lost):
    made = PerfFile("x86_64", configs=(0, 1), lost_counted=counted)
    made.sample(1, 0x1000, event=2)
    made.add(2, 0, struct.pack("<QQ", 2, 5), event=2)
    made.add(13, 0, struct.pack("<Q", 7), event=2)
    made.add(5, 0, struct.pack("<QQQ", 2, 2, 2), event=2)
    made.data += record(71, 0, struct.pack("<Q", 24) + bytes(32)) + b"\xff" * 24
    made.sample(3, 0x1000, event=2)
    info = made.save(perch).info()
    assert (info["samples"], info["lost"], info["throttled"]) == (2, lost, 1)
    assert info["events"] == ["cycles", "instructions"] and info["complete"]


def test_what_cannot_be_read_is_named(perch):
    for contents, reason in ((b"2ELIFREP" + bytes(200), "big-endian"), (b"PERFILE2h", "cut short")):
        (perch.folder / "bad").write_bytes(contents)
        assert reason in perch.run("report", "-i", "bad", status=1).stderr


def test_jit_code_is_named_after_perf_inject(perch):
    script = "function hot(){let x=0;for(let i=0;i<3e7;i++)x=(x+i)%1000003;return x}; hot()"
    recording = perf_record(perch, "-k", 1, "-g", "-F", 500, "node", "--perf-prof", "-e", script)
    assert "perf inject --jit" in recording.read("report", "--stdio")
    perf(perch, "inject", "--jit", "-i", "perf.data", "-o", "injected.data")
    injected = perch.open("injected.data")
    assert "jitdump" not in injected.read("report", "--stdio")
    assert any("hot" in frames[-1] for frames, _ in injected.stacks().pairs)
