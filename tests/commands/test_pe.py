"""The parts of the Windows port that run on Linux too: PE files, and ETW's records."""

import shutil
import struct
import subprocess
import uuid

import pytest
from support import pe
from support.harness import PERCH, TRUNCATED
from support.names import UNKNOWN, Namer, functions_at, tool

OPEN = ("open_leaf", "open_jumper", "open_caller")
HIDDEN = ("hidden_leaf", "hidden_loop", "hidden_caller")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_hidden_functions_never_take_an_exports_name(perch, compiler):
    """clang gives leaves no entry in .pdata."""
    library = pe.build(perch, compiler, "neighbours.c", "whole.dll", *pe.AS_DLL)
    code = pe.functions(perch, library)
    tool(perch, f"{pe.MINGW}-strip", library, "-o", "bare.dll")
    for name in OPEN + HIDDEN:
        assert functions_at(perch, library, code[name]) == {name}
        expected = name if name in OPEN else f"bare.dll+0x{code[name][0]:x}"
        assert functions_at(perch, "bare.dll", code[name]) == {expected}
    for file in library, "bare.dll":
        assert functions_at(perch, file, code["GetTickCount"][:1]) == {"GetTickCount@thunk"}
        assert functions_at(perch, file, [0, 0x7FFFFFFF, 1 << 40]) == {UNKNOWN}


def test_an_overwritten_file_lends_no_names(perch):
    library = pe.build(perch, "gcc", "neighbours.c", "a.dll", *pe.AS_DLL)
    start = pe.functions(perch, library)["hidden_loop"][0]
    namer = Namer(perch, library)
    assert namer.ask(start).function == "hidden_loop"
    shutil.copyfile(pe.WINE_DLLS / "kernel32.dll", library)
    (answer,), warnings = namer.finish([start])
    assert answer.function == UNKNOWN and "a.dll was overwritten" in warnings


class Trace:
    """The kernel logger's records for tests/tools/replay_etw.c."""

    PERF_INFO = "ce1dbfb4-137e-4da6-87b0-3f59aa102cbc"
    STACK_WALK = "def2fe46-7bd6-4b80-bd94-f57fe20d0ce3"
    PROCESS = "3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c"
    THREAD = "3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c"
    IMAGE = "2cb15d1d-5fc1-11d2-abe1-00a0c911f518"
    PID, TID, START = 1000, 1004, 1

    def __init__(self, perch):
        self.perch = perch
        self.records = []
        fields = struct.pack("<QIIIiQII", 1, self.PID, 8, 1, 0, 1, 0, 0)
        self.add(self.PROCESS, self.START, 4, fields + b"app.exe\0\0\0")
        self.add(self.THREAD, self.START, 3, struct.pack("<II8Q", self.PID, self.TID, *[1] * 8))

    def add(self, provider, kind, version, payload):
        ticks = 1_000_000 * (len(self.records) + 1)
        fields = struct.pack("<BBHIQ", kind, version, 0, len(payload), ticks)
        self.records.append(uuid.UUID(provider).bytes_le + fields + payload)
        return ticks

    def load(self, image, base, pid=PID):
        """Gives the address of the second byte of each function."""
        data = image.read_bytes()
        (headers,) = struct.unpack_from("<I", data, 60)
        stamp, size, checksum = struct.unpack_from("<8xI68xI4xI", data, headers)
        fields = struct.pack("<QQIIIIQ4I", base, size, pid, checksum, stamp, 0, base, 0, 0, 0, 0)
        path = "\\Device\\HarddiskVolume3" + str(image).replace("/", "\\") + "\0"
        self.add(self.IMAGE, 10, 3, fields + path.encode("utf-16-le"))
        shift = base - pe.header(self.perch, image, "ImageBase") + 1
        lines = map(str.split, tool(self.perch, f"{pe.MINGW}-nm", image).splitlines())
        return {line[2]: int(line[0], 16) + shift for line in lines if len(line) == 3}

    def sample(self, *halves):
        ticks = self.add(self.PERF_INFO, 46, 2, struct.pack("<QII", halves[0][0], self.TID, 1))
        for half in halves:
            fields = struct.pack(f"<QII{len(half)}Q", ticks, self.PID, self.TID, *half)
            self.add(self.STACK_WALK, 32, 2, fields)

    def record(self):
        """Last first, which no order of the CPUs' buffers can outdo."""
        records = b"".join(reversed(self.records))
        made = subprocess.check_output([PERCH.parent / "tools" / "replay_etw"], input=records)
        (self.perch.folder / "perch.data").write_bytes(made)
        return self.perch.open()


def test_etw_records_become_named_stacks(perch):
    library = pe.build(perch, "gcc", "neighbours.c", "app.dll", *pe.AS_DLL)
    trace = Trace(perch)
    app = trace.load(library, 0x140000000)
    ntdll = trace.load(pe.WINE_DLLS / "ntdll.dll", 0x7FF800000000)
    kernel = trace.load(pe.WINE_DLLS / "ntoskrnl.exe", 0xFFFFF80000000000, pid=0)
    callers = [app["open_caller"], ntdll["RtlUserThreadStart"]]
    in_kernel = [kernel["KeSetEvent"], kernel["IoCallDriver"]]
    trace.sample(in_kernel)
    for _ in range(2):
        trace.sample([app["hidden_leaf"], *callers])
    trace.sample(in_kernel, [ntdll["NtClose"], *callers])
    trace.sample([app["hidden_loop"], app["open_caller"]])
    recording = trace.record()

    root, driver = ("RtlUserThreadStart", "open_caller"), ("IoCallDriver_[k]", "KeSetEvent_[k]")
    assert dict(recording.stacks().pairs) == {
        (*root, "hidden_leaf"): 2,
        (*root, "NtClose", *driver): 1,
        (TRUNCATED, "[unknown]+0x0", *driver): 1,
        (TRUNCATED, "open_caller", "hidden_loop"): 1,
    }
    assert recording.rows()["KeSetEvent"]["dso"] == "ntoskrnl.exe"
    assert "app.exe" in recording.read("script")
