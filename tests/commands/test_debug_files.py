"""However debug information is packed, every instruction gets what plain -g gives it."""

import http.server
import os
import random
import re
import shutil
import socket
import threading

import pytest
from support.harness import PROGRAMS, wait_until
from support.names import Namer, all_addresses, instructions, line_of, name_all, tool

SOURCES = ("naming/inlined.c", PROGRAMS / "naming" / "other_file.c")
CHAIN = ("main", "host", "in_between", "innermost")


def build(perch, *flags, compiler="gcc", output="program"):
    return perch.compile(*SOURCES, "-g", *flags, compiler=compiler, output=output)


def build_id(perch, binary):
    return re.search(r"Build ID: (\w+)", tool(perch, "readelf", "-n", binary))[1]


def separate(perch, debug_file, link=True):
    """Moves the program's symbols and DWARF to a file of their own."""
    (perch.folder / debug_file).parent.mkdir(parents=True, exist_ok=True)
    tool(perch, "objcopy", "--only-keep-debug", "program", debug_file)
    tool(perch, "strip", "program")
    if link:
        tool(perch, "objcopy", f"--add-gnu-debuglink={debug_file}", "program")


def by_id(perch, binary):
    identity = build_id(perch, binary)
    return f"debug/.build-id/{identity[:2]}/{identity[2:]}.debug"


class Plain:
    """The program as built with -g, and its answers."""

    def __init__(self, perch, *flags, compiler="gcc"):
        self.perch = perch
        self.program = build(perch, *flags, compiler=compiler)
        functions = instructions(perch, self.program)
        self.addresses = [*functions["main"], *functions["host"], *functions["in_other_file"]]
        self.answers = name_all(perch, self.program, self.addresses)
        assert CHAIN[:0:-1] in {answer.names() for answer in self.answers}

    def assert_same(self, env=None):
        assert name_all(self.perch, self.program, self.addresses, env) == self.answers

    def ask(self, env=None):
        return Namer(self.perch, self.program, env).finish(self.addresses)

    def assert_no_inlined_frames(self, warning):
        answers, warnings = self.ask()
        assert warning in warnings
        assert [answer.names() for answer in answers] == [
            answer.names()[-1:] for answer in self.answers
        ]

    def assert_unnamed(self, warning, env=None):
        answers, warnings = self.ask(env)
        assert warning in warnings
        assert all(a.function.startswith("program+0x") and not a.locations for a in answers)


def assert_recording_has_inlined_frames(perch, program, **options):
    recording = perch.record(program, flags=("-F", "4000"), **options)
    stacks = recording.stacks()
    assert stacks.percent(stacks.ending(*CHAIN)) > 60, stacks
    lines = {row["srcline"] for row in recording.report("--sort", "srcline")["rows"]}
    assert f"inlined.h:{line_of('naming/inlined.h', 'the hot line')}" in lines
    assert f"inlined.h:{line_of('naming/inlined.h', 'the inner call')}" in lines
    assert f"inlined.c:{line_of('naming/inlined.c', 'the outer call')}" in lines


def assert_agrees_with_llvm(perch, binary, addresses, debug_file=None):
    asked = "".join(f"{address:#x}\n" for address in addresses)
    peer = tool(perch, "llvm-symbolizer", "-e", debug_file or binary, input=asked)
    compared = 0
    for answer, expected in zip(name_all(perch, binary, addresses), peer.split("\n\n")):
        places = [os.path.basename(at).rpartition(":")[0] for at in expected.split("\n")[1::2]]
        if not places[-1].endswith(":0"):
            assert [os.path.basename(place) for _, place in answer.locations] == places
            compared += 1
    assert compared > len(addresses) / 2


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-flto", "-m32"])
def test_lines_and_inlined_calls_agree_with_llvm(perch, compiler, flags):
    plain = Plain(perch, flags, "-fuse-ld=" + ("lld" if compiler == "clang" else "bfd"),
                  compiler=compiler)
    assert_agrees_with_llvm(perch, plain.program, plain.addresses)


def test_the_c_librarys_compressed_debug_file_agrees_with_llvm(perch):
    library = tool(perch, "gcc", "-print-file-name=libc.so.6").strip()
    symbols = re.findall(r"^(\w+) (\w+) [TW] ", tool(perch, "nm", "-DS", library), re.M)
    addresses = [int(start, 16) + int(size, 16) // 2 for start, size in symbols]
    assert_agrees_with_llvm(perch, library, addresses)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_recording_has_inlined_frames_and_lines(perch, compiler):
    assert_recording_has_inlined_frames(perch, build(perch, compiler=compiler))


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(perch, method):
    plain = Plain(perch)
    tool(perch, "objcopy", f"--compress-debug-sections={method}", "program")
    assert re.search(r"zdebug_info|debug_info.* C ", tool(perch, "readelf", "-SW", "program"))
    plain.assert_same()


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
@pytest.mark.parametrize("place", ["program.debug", ".debug/program", "debug/elsewhere.debug"])
def test_a_debug_link(perch, identity, place):
    plain = Plain(perch, identity)
    separate(perch, place)
    plain.assert_same({"PERCH_DEBUG_DIRS": f"/nowhere:{perch.folder}/debug"})


def test_a_build_id_folder(perch):
    plain = Plain(perch)
    separate(perch, by_id(perch, "program"), link=False)
    plain.assert_unnamed("")
    folders = {"PERCH_DEBUG_DIRS": f"{perch.folder}/debug"}
    plain.assert_same(folders)
    assert_recording_has_inlined_frames(perch, plain.program, env=folders)


def test_a_containers_own_debug_folder(root_perch):
    build(root_perch)
    separate(root_perch, by_id(root_perch, "program"), link=False)
    (root_perch.folder / "inner").mkdir()
    script = (
        "mount --bind debug /usr/lib/debug; mount -t tmpfs none inner; cp program inner; "
        "inner/program; sleep 0.3"
    )
    recording = root_perch.record("unshare", "--mount", "--pid", "--fork", "sh", "-c", script)
    assert recording.stacks().share(*CHAIN) > 40, recording.stacks()


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_debug_file_of_another_build_is_refused(perch, identity):
    plain = Plain(perch, identity)
    separate(perch, "program.debug")
    build(perch, identity, "-Dhost=impostor", output="program.debug")
    plain.assert_unnamed("program.debug does not match")


def test_a_fifo_in_place_of_a_debug_file_is_not_waited_for(perch):
    plain = Plain(perch)
    separate(perch, "program.debug")
    os.unlink(perch.folder / "program.debug")
    os.mkfifo(perch.folder / "program.debug")
    plain.assert_unnamed("")


def test_embedded_symbols(perch):
    plain = Plain(perch)
    separate(perch, "symbols", link=False)
    tool(perch, "strip", "--strip-debug", "symbols")
    tool(perch, "xz", "symbols")
    tool(perch, "objcopy", "--add-section", ".gnu_debugdata=symbols.xz", "program")
    assert [a.function for a in plain.ask()[0]] == [a.function for a in plain.answers]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("layout", ["-ffunction-sections", "-fno-reorder-functions"])
def test_split_dwarf(perch, compiler, version, layout):
    """With all its code in one section, a unit's ranges are relative to its start."""
    flags = [version] + [layout] * (compiler == "gcc" or "sections" in layout)
    plain = Plain(perch, *flags, compiler=compiler)
    build(perch, *flags, "-gsplit-dwarf", compiler=compiler)
    parts = sorted(perch.folder.glob("*.dwo"))
    assert len(parts) == 2
    plain.assert_same()
    # Neither packer copes with gcc's version 5.
    if (compiler, version) != ("gcc", "-gdwarf-5"):
        tool(perch, "llvm-dwp", *parts, "-o", "program.dwp")
        for part in parts:
            part.unlink()
        plain.assert_same()


def test_split_dwarf_that_is_stale_or_a_fifo(perch):
    plain = Plain(perch)
    build(perch, "-gsplit-dwarf")
    stale, fifo = sorted(perch.folder.glob("*.dwo"))
    shutil.copy(fifo, stale)
    fifo.unlink()
    os.mkfifo(fifo)
    plain.assert_no_inlined_frames(".dwo is missing or of another build")


@pytest.mark.parametrize("flags", [(), ("-r",), ("-5",)], ids=["absolute", "relative", "standard"])
def test_dwz(perch, flags):
    plain = Plain(perch)
    shutil.copy(plain.program, perch.folder / "sibling")
    tool(perch, "dwz", "-m", perch.folder / "shared.debug", *flags, "program", "sibling")
    separate(perch, "program.debug")
    plain.assert_same()
    os.unlink(perch.folder / "shared.debug")
    os.mkfifo(perch.folder / "shared.debug")
    plain.assert_no_inlined_frames("shared.debug is missing")


def test_lines_of_dropped_functions_are_not_lent_to_others(perch):
    """The linker leaves them at address 0, from where a large one reaches the real code."""
    body = "".join(f"    sink = sink * {n} + 1;\n" for n in range(3, 900))
    (perch.folder / "dropped.c").write_text(
        f"int main(int n) {{ return n * n * n + 7; }}\nvolatile int sink;\n"
        f"void dropped(void) {{\n{body}}}\n"
    )
    tool(perch, *"gcc -O2 -g -ffunction-sections -Wl,--gc-sections dropped.c -o dropped".split())
    for answer in name_all(perch, "dropped", instructions(perch, "dropped")["main"]):
        assert answer.names() == ("main",) and answer.locations[0][1][-2:] in (":0", ":1")


@pytest.mark.parametrize("seed", range(3))
def test_damaged_files_do_no_harm(perch, seed):
    flags = [("-gdwarf-5",), ("-gdwarf-4", "-gz"), ("-gsplit-dwarf",)][seed]
    program = build(perch, *flags)
    addresses = all_addresses(perch, program)
    victim = next(perch.folder.glob("*inlined.dwo"), program)
    intact, chance = victim.read_bytes(), random.Random(seed)
    for _ in range(40):
        damaged = bytearray(intact)
        for _ in range(chance.choice([3, 30, 300])):
            byte = chance.choice([0, 255, chance.randrange(256)])
            damaged[chance.randrange(64, len(damaged))] = byte
        victim.write_bytes(damaged)
        Namer(perch, program).finish(addresses)


def client_of(perch, port):
    return {
        "DEBUGINFOD_URLS": f"http://127.0.0.1:{port}",
        "DEBUGINFOD_CACHE_PATH": str(perch.folder / "downloads"),
    }


def test_debuginfod(root_perch):
    """The server listens on every address, so it gets a network that has only loopback."""
    perch = root_perch
    plain = Plain(perch)
    shutil.copy(plain.program, perch.folder / "sibling")
    (perch.folder / "served").mkdir()
    tool(perch, "dwz", "-m", "served/shared.debug", "-M", "/not/here", "program", "sibling")
    separate(perch, "served/program.debug", link=False)
    plain.assert_unnamed("")
    script = "ip link set lo up && exec debuginfod -p 8002 -d :memory: -F served >server.log 2>&1"
    server = perch.spawn("unshare", "--net", "sh", "-c", script)
    wait_until((perch.folder / "server.log").exists, "the server has its network")
    beside, client = ("nsenter", "--net", "-t", server.pid), client_of(perch, 8002)

    def served():
        shutil.rmtree(perch.folder / "downloads", ignore_errors=True)
        answers, warnings = Namer(perch, plain.program, client, beside).finish(plain.addresses)
        return not warnings and any(answer.locations for answer in answers) and answers

    answers = wait_until(served, "the server has found both files")
    assert [a.locations for a in answers] == [a.locations for a in plain.answers]
    shutil.rmtree(perch.folder / "downloads")
    assert_recording_has_inlined_frames(perch, plain.program, env=client, under=beside)


def test_a_silent_server_is_waited_for_once(perch):
    build(perch)
    separate(perch, "away/program.debug", link=False)
    build(perch, "-s", "-Dhost=other", output="second")
    with socket.create_server(("127.0.0.1", 0)) as server:
        environment = {**client_of(perch, server.getsockname()[1]), "DEBUGINFOD_TIMEOUT": "1"}
        recording = perch.record("sh", "-c", "./program; ./second", env=environment)
        server.setblocking(False)
        connections = []
        with pytest.raises(BlockingIOError):
            while True:
                connections.append(server.accept()[0].close())
    assert 1 <= len(connections) <= 3, "the library may try again, but for one file only"
    assert "debuginfod is too slow" in recording.result.stderr
    assert any(name.startswith("second+0x") for name in recording.stacks().names())


def test_a_server_that_sends_another_file_is_not_believed(perch):
    plain = Plain(perch)
    separate(perch, "away/program.debug", link=False)
    impostor = build(perch, "-Dhost=impostor", output="impostor").read_bytes()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(impostor)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        plain.assert_unnamed("sent the wrong file", client_of(perch, server.server_port))
