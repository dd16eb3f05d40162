"""perch as root beside another user, whose programs and paths are not to be trusted; and what a
recording must not give away."""

import lzma
import os
import re
import stat
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from support.harness import NOBODY, wait_until
from support.marks import BPF_SAMPLER, x86_only
from support.names import tool
from support.served import Attached, Served
from support.synthetic import Frame, Segment, save

AS_NOBODY = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
CAPPED = ("prlimit", f"--as={2**30}", "--cpu=30")
MB = 2**20
PRECIOUS = "not theirs to touch\n"


@pytest.fixture(scope="module")
def served(module_perch):
    return module_perch.compile("served.c", "-g", "-Wl,--build-id=none")


@pytest.fixture
def theirs(root_perch):
    """A folder of the other user's."""
    folder = root_perch.folder / "theirs"
    folder.mkdir()
    os.chown(folder, NOBODY, NOBODY)
    return folder


def precious(perch, name="precious"):
    path = perch.folder / name
    path.write_text(PRECIOUS)
    path.chmod(0o644)
    return path


def record_running(perch, program):
    server = Served(perch.spawn, *AS_NOBODY, program, "phases")
    recorder = Attached(perch, "-p", server.pid, under=CAPPED)
    server.work()
    recording = recorder.finish()
    server.end()
    assert recording.info()["samples"] > 100
    return recording


def hollow_copy(program, path):
    path.write_bytes(program.read_bytes())
    os.truncate(path, 2**37)


class Fifo:
    """Tells whether anyone has opened it for reading, which lets a waiting writer through."""

    def __init__(self, perch, path):
        os.mkfifo(path)
        self.writer = perch.spawn("sh", "-c", 'echo; : > "$0"', path, stdout=subprocess.PIPE)
        self.writer.stdout.readline()

    def was_opened(self):
        return self.writer.poll() is not None


def test_debug_links_lead_to_no_pipe_loop_or_hollow_file(root_perch, theirs, served):
    tool(root_perch, "objcopy", "--only-keep-debug", served, theirs / "app.debug")
    tool(root_perch, "objcopy", "--strip-debug", f"--add-gnu-debuglink={theirs}/app.debug", served,
         theirs / "app")
    (theirs / ".debug").mkdir()
    hollow_copy(theirs / "app.debug", theirs / ".debug" / "app.debug")
    (theirs / "app.debug").unlink()
    fifo = Fifo(root_perch, theirs / "pipe")
    (theirs / "app.debug").symlink_to("pipe")
    (theirs / "app.dwp").symlink_to("app.dwp")
    recording = record_running(root_perch, theirs / "app")
    assert recording.stacks().share("main", "first_phase") > 90
    assert "does not match" not in recording.read("report") and not fifo.was_opened()


def with_section_header(data, name, change):
    """`change` gets and gives the section's flags, offset and size."""
    data = bytearray(data)
    table, = struct.unpack_from("<Q", data, 40)
    count, names = struct.unpack_from("<HH", data, 60)
    names, = struct.unpack_from("<Q", data, table + 64 * names + 24)
    for at in range(table, table + 64 * count, 64):
        start, flags, address, offset, size = struct.unpack_from("<I4xQQQQ", data, at)
        if data[names + start:].startswith(name + b"\0"):
            flags, offset, size = change(flags, offset, size)
            struct.pack_into("<QQQQ", data, at + 8, flags, address, offset, size)
    return bytes(data)


def peak_megabytes(perch, program):
    """Of a recorder with no cap, to show that it does not even try."""
    recorder = perch.start("record", "--", *AS_NOBODY, program, "burst")
    _, status, usage = os.wait4(recorder.pid, 0)
    assert status == 0 and perch.open().info()["samples"] > 100
    return usage.ru_maxrss // 1024


def hollow_symbols(perch, served, path):
    path.write_bytes(with_section_header(served.read_bytes(), b".strtab",
                                         lambda flags, offset, size: (flags, offset, 900 * MB)))
    os.truncate(path, 2**30)


def deflated_zeros(perch, served, path):
    packer = zlib.compressobj()
    start = packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH)
    more = packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH)
    section = struct.pack("<QQQ", 1, 900 * MB, 1) + start + more * 899
    data = served.read_bytes()
    path.write_bytes(with_section_header(
        data, b".debug_str", lambda flags, *_: (flags | 0x800, len(data), len(section))) + section)


def embedded_zeros(perch, served, path):
    (perch.folder / "xz").write_bytes(lzma.compress(bytes(100 * MB), preset=0))
    tool(perch, "objcopy", "--strip-all", "--add-section", ".gnu_debugdata=xz", served, path)


@pytest.mark.parametrize("make", [hollow_symbols, deflated_zeros, embedded_zeros])
def test_a_small_binary_takes_little_memory(root_perch, theirs, served, make):
    usual = peak_megabytes(root_perch, served)
    make(root_perch, served, theirs / "app")
    (theirs / "app").chmod(0o755)
    assert peak_megabytes(root_perch, theirs / "app") < usual + 80


def test_a_binary_that_is_swapped_for_a_pipe_keeps_its_names(root_perch, theirs, served):
    tool(root_perch, "cp", served, theirs / "app")
    server = Served(root_perch.spawn, *AS_NOBODY, theirs / "app", "phases")
    (theirs / "app").unlink()
    fifos = [Fifo(root_perch, theirs / name) for name in ("app", "app (deleted)")]
    recorder = Attached(root_perch, "-p", server.pid)
    server.work()
    assert recorder.finish().stacks().share("first_phase") > 90
    assert not any(fifo.was_opened() for fifo in fifos)


@pytest.fixture(scope="module")
def false_node(module_perch):
    """perch deletes the files that its hints make Node leave, and this passes for Node."""
    return module_perch.compile("small_jit.c", output="node")


@pytest.fixture
def cleanup():
    paths = []
    yield paths
    for path in paths:
        path.unlink(missing_ok=True)


def leave_link(path, victim):
    path.symlink_to(victim)
    os.lchown(path, NOBODY, NOBODY)


def leave_own_file(path, victim):
    path.write_text("")
    os.chown(path, NOBODY, NOBODY)


@x86_only
@pytest.mark.parametrize("leave, stays", [
    (leave_own_file, False), (leave_link, True), (lambda path, victim: os.mkfifo(path), True),
    (lambda path, victim: path.write_text(PRECIOUS), True),
], ids=["its own", "link", "fifo", "root's"])
def test_only_a_processs_own_files_are_deleted(root_perch, theirs, false_node, cleanup, leave,
                                               stays):
    victim = precious(root_perch)
    orders = ("dump", "load=leaf:A", "wait", "run=0.1")
    recorder = root_perch.start("record", "--", "env", "-C", theirs, *AS_NOBODY, false_node,
                                *orders, stdin=subprocess.PIPE)
    pid = int(recorder.stdout.readline())
    wait_until(lambda: not (theirs / f"jit-{pid}.dump").exists(), "perch has taken the dump")
    cleanup += [Path(f"/tmp/perf-{pid}.map"), theirs / f"isolate-0x1-{pid}-v8.log"]
    for path in cleanup:
        leave(path, victim)
    recorder.communicate("\n", timeout=60)
    assert recorder.returncode == 0 and root_perch.open().stacks().share("A") > 50
    assert [os.path.lexists(path) for path in cleanup] == [stays] * 2
    assert victim.read_text() == PRECIOUS


@x86_only
@pytest.mark.parametrize("swap", ["link", "fifo"])
def test_a_dump_is_not_read_through_what_took_its_name(root_perch, theirs, false_node, swap):
    def start(name):
        process = root_perch.spawn(*AS_NOBODY, false_node, "dump", f"load=leaf:{name}", "wait",
                                   "run=0.1", cwd=theirs, stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE)
        return process, theirs / f"jit-{int(process.stdout.readline())}.dump"

    process, dump = start("own_name")
    other = precious(root_perch)
    other.write_bytes(dump.read_bytes().replace(b"own_name", b"was_lent"))
    dump.unlink()
    for path in (dump, Path(f"{dump} (deleted)")):
        path.symlink_to(other) if swap == "link" else os.mkfifo(path)
    recorder = Attached(root_perch, "-p", process.pid)
    process.stdin.close()
    assert recorder.finish(interrupt=False).stacks().share("own_name") > 50


@x86_only
def test_a_map_that_is_one_great_hole_is_not_read_through(root_perch, theirs, false_node, cleanup):
    process = root_perch.spawn(*AS_NOBODY, false_node, "map", "load=leaf:A", "wait", "run=0.1",
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    cleanup.append(Path(f"/tmp/perf-{int(process.stdout.readline())}.map"))
    os.truncate(cleanup[0], 2**40)
    recorder = Attached(root_perch, "-p", process.pid, under=CAPPED)
    process.stdin.close()
    assert recorder.finish(interrupt=False).stacks().share("A") > 50


@pytest.mark.parametrize("command", [("record", "--", "true"), ("flame", "-i", "../perch.data"),
                                     ("stat", "--append", "true")])
def test_output_does_not_go_through_another_users_link_or_pipe(root_perch, theirs, command):
    save(root_perch, Segment().add("main"))
    victim = precious(root_perch)
    leave_link(theirs / "link", victim)
    os.mkfifo(theirs / "pipe")
    os.chown(theirs / "pipe", NOBODY, NOBODY)
    for name in ("link", "pipe"):
        said = root_perch.run(command[0], "-o", name, *command[1:], cwd=theirs, status=None)
        assert said.returncode and f"it is another user's {name}" in said.stderr
    assert victim.read_text() == PRECIOUS
    root_perch.run(command[0], "-o", "link", *command[1:], cwd=theirs,
                   env={"SUDO_UID": str(NOBODY)})
    assert (theirs / "link").is_symlink() and victim.read_bytes() != PRECIOUS.encode()


def test_links_at_the_names_beside_the_output_are_replaced(root_perch, theirs):
    victim = precious(root_perch)
    (theirs / "perch.data").write_text("earlier")
    leave_link(theirs / "perch.data.old", victim)
    script = 'ln -s "$1" perch.data.$$.new; exec "$0" record -- true'
    assert root_perch.spawn("sh", "-c", script, root_perch.program, victim, cwd=theirs).wait() == 0
    assert victim.read_text() == PRECIOUS and (theirs / "perch.data.old").read_text() == "earlier"


def test_a_private_file_that_a_program_names_as_its_source_stays_out_of_pages(perch):
    victim = precious(perch)
    os.utime(victim, (1e9, 1e9))
    save(perch, Segment().add([Frame("main", file=str(victim), line=1)]))

    def shown(*options):
        """Whether annotate shows it, and whether a flame graph takes it in."""
        return (PRECIOUS.strip() in perch.run("annotate", "--stdio", "main", *options).stdout,
                "1 line of source" in perch.run("flame", *options).stderr)

    assert shown() == (True, True)
    victim.chmod(0o640)
    assert shown() == (False, False) and shown("--source-dir", perch.folder) == (True, True)
    assert "is a private file" in perch.run("annotate", "--stdio", "main").stdout


def unpacked(path):
    """All that a recording holds."""
    data, at, bodies = path.read_bytes(), 16, []
    while at < len(data):
        size, = struct.unpack_from("<I", data, at + 4)
        bodies.append(zlib.decompress(data[at + 16:at + 16 + size], -15) if size else b"")
        at += 16 + size
    return b"".join(bodies)


@pytest.mark.parametrize("wall", [(), ("--wall",)], ids=["cpu", "wall"])
@pytest.mark.parametrize("sampler", ["perf", "signal", "ptrace", BPF_SAMPLER])
def test_a_recording_is_private_and_holds_no_memory_or_environment(perch, served, sampler, wall):
    (perch.folder / "secret").write_text("Zq7xK2pW" * 8)
    recording = perch.record(served, "keeps_a_secret", "Vb4mN8rT", umask=0,
                             flags=("--sampler", sampler, *wall), env={"Jh5sD1gY": "Lc9wF6eU"})
    assert recording.stacks().share("keeps_a_secret", "spins_with") > 50
    held = unpacked(recording.path)
    assert b"Vb4mN8rT" in held and b"spins_with" in held
    assert not re.search(b"Zq7xK2pW|Jh5sD1gY|Lc9wF6eU", held)
    made = [path for path in perch.folder.rglob("*") if path.name != "secret"]
    assert recording.path in made
    assert not [path for path in made if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_imports_and_pieces_are_private_too(perch):
    (perch.folder / "stacks").write_text("main 1\n")
    perch.run("import", "stacks", umask=0)
    perch.run("record", "--switch-output=1s", "-o", "pieces/", "--", "true", umask=0)
    made = [perch.folder / "perch.data", *(perch.folder / "pieces").iterdir()]
    assert len(made) > 1 and {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600}
