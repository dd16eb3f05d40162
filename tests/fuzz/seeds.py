"""The first inputs of each fuzz target, by its name. Each function may write in `folder`."""

import gzip
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

from support import firmware, perf_file, synthetic
from support.protobuf import message
from support.synthetic import MS, Frame, Segment, kernel, truncated, uleb

PART = b"\xfa\xce\xb0\x0c"
PROGRAM = Path(__file__).with_name("seed_program.c")
THUMB = ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-mthumb", "-Wl,-Ttext=0x100"]
TRACEPOINT = """name: sys_enter_write
ID: 7
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:unsigned int fd;\toffset:8;\tsize:4;\tsigned:0;
\tfield:__data_loc char[] name;\toffset:12;\tsize:4;\tsigned:0;

print fmt: "fd: %u %s", REC->fd, __get_str(name)
"""


def compiled(folder, *compiler):
    """The seed program, and its linker's map."""
    shutil.copy(PROGRAM, folder)
    subprocess.run([*compiler, "-O2", "-nostdlib", "-Wl,-e,reset,-Map=map", "-o", "program",
                    "-Wl,-z,max-page-size=16", f"-ffile-prefix-map={folder}=.", PROGRAM.name],
                   cwd=folder, check=True)
    return (folder / "program").read_bytes(), (folder / "map").read_bytes()


def sample_segment():
    segment = Segment().property("note", "a note").property("command", "app -x")
    wall = segment.event("wall-clock", flags=synthetic.WALL)
    writes = segment.event("syscalls:sys_enter_write", synthetic.COUNT, 0, 1, 0, TRACEPOINT)
    work = Frame("ns::work<int>(int)", file="a.cc", line=7, inlined=(Frame("in", line=2),))
    script = Frame("f", "[jit]", start=0x1000, line=1, kind=synthetic.JIT)
    segment.add(["main", work, kernel("read")], 2, mode=synthetic.SYSTEM)
    segment.add(["main", "main", script], 9, pid=11, cpu=1)
    segment.add([truncated(), Frame(None, "lib.so", offset=9)], observations=3)
    segment.wait(["main", kernel("schedule")], 5 * MS, event=wall)
    segment.add("main", event=writes, exact=True,
                payload=struct.pack("<HHiIHH", 7, 0, 10, 1, 16, 3) + b"ab\0")
    owner = segment.tables[synthetic.FRAMES][segment.frame(script)][0]
    segment.row(synthetic.CODE, owner, 0x1000, 9, bytes.fromhex("554889e5ffc875fcc3"))
    return segment.tally(synthetic.LOST, 2).tally(synthetic.TOTAL, 20 * MS)


def recording(folder):
    whole = sample_segment().encode()
    parts, at = [], 0
    for letter in b"GDS":
        size, = struct.unpack_from("<I", whole, at + 4)
        stored = whole[at + 16:at + 16 + size]
        parts.append(bytes([letter]) + (zlib.decompress(stored, -15) if stored else b""))
        at += 16 + size
    for command in range(19):
        yield bytes([command]) + PART.join([*parts, b"E"])
    yield b"\2" + PART.join([*parts, b"?later", *parts])
    yield b"\0" + synthetic.HEADER + whole + synthetic.chunk(b"END.")


def folded(folder):
    text = "# c\nmain;a b;c_[i];read_[k] 12\r\n[truncated];f_[j] 0.5\n 3\nmain;\U0001f41f 1e2 4\n"
    yield from (text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be"))
    yield gzip.compress(text.encode(), mtime=0) * 2


def pprof(folder):
    texts = ["", "samples", "count", "cpu", "nanoseconds", "main", "_ZN1a1bEv", "a.go", "/bin/app",
             "[kernel]", "tid", "state", "waiting", "[truncated]", "alloc_space", "bytes"]
    label = message((1, 10), (3, 7)), message((1, 11), (2, 12))
    for amount in (message((1, 3), (2, 4)), message((1, 14), (2, 15))):
        yield message(
            (1, message((1, 1), (2, 2))), (1, amount),
            (2, message((1, b"\2\1"), (2, b"\3" + uleb(30 * MS)), (3, label[0]), (3, label[1]))),
            (2, message((1, b"\3\4"), (2, b"\1" + uleb(10 * MS)))),
            (3, message((1, 1), (2, 0x1000), (3, 0x9000), (5, 8))), (3, message((1, 2), (5, 9))),
            (4, message((1, 1), (2, 1), (3, 0x1010), (4, message((1, 2), (2, 3))),
                        (4, message((1, 1), (2, 9))))),
            (4, message((1, 2), (2, 2), (3, 0x10))), (4, message((1, 3), (4, message((1, 1))))),
            (4, message((1, 4), (4, message((1, 3))))),
            (5, message((1, 1), (2, 5), (4, 7))), (5, message((1, 2), (2, 6), (3, 6))),
            (5, message((1, 3), (2, 13))),
            *((6, text.encode()) for text in texts), (9, 1), (11, amount), (12, 10 * MS), (14, 3))


def perf_records():
    made = perf_file.PerfFile("x86_64", configs=(0, 1), lost_counted=True)
    head = len(made.data)
    made.add(3, 1 << 13, struct.pack("<II", 7, 7) + perf_file.padded("app"), 1)
    made.map("/nowhere/app", 0x400000, 2)
    made.map("//anon", 0x700000, 2)
    made.map("[kernel.kallsyms]_text", 2**64 - 2**30, 2, mode=perf_file.KERNEL)
    made.sample(5, 0x400100, 0x700010, 0x400200)
    made.end_round()
    made.add(7, 0, struct.pack("<IIIIQ", 8, 7, 8, 7, 6), 6)
    made.sample(7, 2**64 - 2**30 + 5, mode=perf_file.KERNEL, event=2)
    made.add(2, 0, struct.pack("<QQ", 1, 3), 8)
    made.add(5, 0, struct.pack("<QQQ", 9, 1, 1), 9)
    made.add(14, 1 << 13, b"", 9)
    made.add(4, 0, struct.pack("<IIIIQ", 7, 1, 7, 1, 10), 10)
    return made.data[:head], made.data[head:]


def perf_file_form():
    """A tracepoint with every field that a sample can have, and the features that are read."""
    def text(words):
        return struct.pack("<I", len(perf_file.padded(words))) + perf_file.padded(words)

    attr = struct.pack("<IIQQQQQ32xQQ", 2, 128, 7, 1, 0x135f7, 0xf, 1 << 18, 0x1c0, 64)
    attr = attr.ljust(128, b"\0")
    fields = struct.pack("<QQIIQQQQ", 1, 0x400100, 7, 7, 5, 1, 0, 1)
    fields += struct.pack("<8Q", 1, 1, 1, 1, 1, 2, perf_file.CONTEXT_USER, 0x400100)
    fields += struct.pack("<I4x4Q", 4, 2, 0x1010, 0x1000, 0x400100)
    fields += struct.pack("<5Q32xQ", 64, 0, 0, 0x1020, 0x400200, 64)
    mapping = struct.pack("<IIQQQIIQQII", 7, 7, 0x400000, 0x1000, 0, 0, 0, 0, 0, 5, 2)
    data = perf_file.record(10, 2, mapping + perf_file.padded("//anon") + bytes(40))
    data += perf_file.record(9, 2, fields)
    layout = TRACEPOINT.encode()
    features = {
        1: b"\x17\x08Dtracing0.6\0" + bytes(6) + (b"h\0" + bytes(8)) * 2 + struct.pack("<II", 0, 1)
        + b"syscalls\0" + struct.pack("<IQ", 1, len(layout)) + layout,
        2: perf_file.record(67, 2, bytes(4) + b"\1" * 24 + perf_file.padded("/nowhere/app")),
        3: text("elsewhere"), 4: text("6.1"), 6: text("x86_64"), 7: struct.pack("<II", 2, 2),
        11: struct.pack("<I", 2) + text("/bin/perf") + text("record"),
        12: struct.pack("<III", 1, 0, 1) + text("write") + struct.pack("<Q", 1), 29: bytes(24),
    }
    start = 104 + 8 + 144
    place, sections = start + len(data) + 16 * len(features), b""
    for body in features.values():
        sections += struct.pack("<QQ", place, len(body))
        place += len(body)
    header = struct.pack("<8s9Q24x", b"PERFILE2", 104, 144, 112, 144, start, len(data), 0, 0,
                         sum(1 << feature for feature in features))
    return b"".join([header, struct.pack("<Q", 1), attr, struct.pack("<QQ", 104, 8), data,
                     sections, *features.values()])


def perf_data(folder):
    head, records = perf_records()
    raw_zstd = b"\x28\xb5\x2f\xfd\0\x50" + (len(records) << 3 | 1).to_bytes(3, "little") + records
    yield head + records
    yield head + perf_file.record(81, 0, raw_zstd)
    yield perf_file_form()


def capture(folder):
    frames = firmware.frames_of({0x100: 3, 0x120: 1})
    frames[1:1] = [
        (firmware.IMAGE, [0x100, 0x140, 0, 0x121]), (firmware.TASK, [1, 0x101, 0x6b736174]),
        (5, [1 << 12 | 1 << 10 | 1, 0x104, 0, 0x104, 0x135, 0x2000, 0x2008]),
        (6, [0, 0, 0, 0, 0, 0x161, 0]),
    ]
    text = firmware.text_capture(frames)
    bare = b"".join(bytes.fromhex(line[7:-8]) for line in text.split())
    yield PART + text.encode()
    yield PART + text.encode("utf-16")
    for image in (b"", *compiled(folder, *THUMB, "-g1")):
        yield image + PART + PART + bare


def linker_map(folder):
    yield compiled(folder, *THUMB, "-ffunction-sections")[1]
    for options in (["-S"], ["-n"]):
        yield subprocess.check_output(["nm", *options, "program"], cwd=folder)
    yield compiled(folder, "clang", "-static", "-fuse-ld=lld")[1]


SCRIPT_NAMES = ["JS:*run /app/a.js:10:3", "LazyCompile:~ node:fs:1", "Builtin:ArrayMap",
                "py::work:/app/b.py", "RegExp:a|b", "void A.b(int)"]


def perf_map(folder):
    lines = [f"{0x1000 + 0x30 * n:x} 0x40 {name}\n" for n, name in enumerate(SCRIPT_NAMES)]
    yield "".join(lines).encode()
    yield b"\xef\xbb\xbf10 fffffff a\r\n\0\0" + PART + b"20 4 b" + PART + b"c\n20 4 d"


def jitdump(folder):
    def record(kind, body):
        return struct.pack("<IIQ", kind, len(body) + 16, 1000) + body

    common = bytes.fromhex("1400000000000000017a5200017810011b0c070890010000")
    frame = struct.pack("<IIiI", 20, 28, -40, 8) + bytes.fromhex("00410e1086020000")
    for padding in (0, 0xdeadbeef):
        header = struct.pack("<6IQQ", 0x4a695444, 1, 40, 62, padding, 7, 0, 0)
        lines = record(2, struct.pack("<QQQII", 0x1000, 2, 0x1000, 3, 0) + b"a.js\0"
                       + struct.pack("<QII", 0x1002, 4, 0) + b"\xff\0")
        unwind = record(4, struct.pack("<QQQ", 52, 4, 0) + common + frame + b"\1\x1b\3\x3b")
        load = record(0, struct.pack("<IIQQQQ", 7, 7, 0x1000, 0x1000, 8, 1)
                      + SCRIPT_NAMES[0].encode() + b"\0" + bytes(8))
        move = record(1, struct.pack("<II5Q", 7, 7, 0x2000, 0x1000, 0x2000, 8, 1))
        yield header + lines + unwind + load[:20] + PART + load[20:] + move + record(3, b"")


def event(folder):
    names = ["cycles:uppp,cpu-clock", "{instructions,cs}:kW", "L1-dcache-load-misses", "r1a8:k",
             "mem:0x404028/8:w:u", "software/config=1,period=1000,name='a,b'/u", "sched:sched_sw*",
             "cpu/event=0x3c,umask=1,freq=9/", "duration_time", "task-clock/period=10/",
             "uprobe:/nowhere/app:main", "msr/tsc/"]
    return [name.encode() for name in names]


def unwind(folder):
    """Frames with and without rows, on each architecture and in each kind of range."""
    x86 = "554889e54883ec10e8f3ffffff90c9c3" "53ffd05bc3ebf9cc48c7c00f0000000f05"
    arm64 = "fd7bbfa9fd030091feffff97fd7bc1a8" "ff4300d100003fd6c0035fd668118052010000d4"
    thumb = "80b500af82b0fff7fbff02b080bd00bf" "10b5984710bd7047"
    machines = [(1, 8, 7, 6, x86), (2, 4, 4, 5, "5589e590" + x86[8:]), (3, 8, 31, 29, arm64),
                (5, 4, 13, 7, thumb)]
    for arch, word, sp, fp, code in machines:
        saved = bytes([2 | 2 << 2, 0x9c, 0, 0, 0x23])
        simple = bytes([0, 3 | 1 << 2, 0x92, sp, 2 * word]) + saved + bytes([256 - word, 0, fp])
        simple += saved + bytes([256 - 2 * word, 0])
        computed = bytes([1, 3 | 5 << 2, 0x70 + sp, 0, 0, 0x31, 0, 0, 0x28, 0, 0, 0x40, 0, 0,
                          0x22, 0, 0, 2 | 1 << 2, 0x70 + sp, word, 0])
        for start in range(0x10000, 0x50000, 0x10000):
            words = [0x7000 + 2 * word, start + 13, 0x7000 + 4 * word, start + 19, 0, 0]
            stack = b"".join(value.to_bytes(word, "little") for value in words)
            head = [struct.pack("<BII", arch, 0, start + 8), stack, bytes.fromhex(code)]
            yield PART.join(head)
            if start == 0x10000:
                yield PART.join([*head, simple, computed])


def elf(folder):
    for options in (["gcc", "-static", "-g"], ["gcc", "-static", "-gdwarf-4", "-gz"],
                    ["gcc", "-shared", "-fPIC", "-s"], ["clang", "-static", "-g"],
                    ["gcc", "-static", "-g", "-gsplit-dwarf"], [*THUMB, "-g"]):
        yield compiled(folder, *options)[0]


def pe(folder):
    shutil.copy(PROGRAM, folder)
    for options in (["-O2", "-s"], ["-O0"], ["-O2", "-g", "-Wl,-pdb=a.pdb"]):
        subprocess.run(["clang", "--target=x86_64-w64-windows-gnu", "-fuse-ld=lld", "-nostdlib",
                        "-shared", "-mno-stack-arg-probe", "-Wl,-e,reset,--no-insert-timestamp",
                        "-Wl,-Xlink=-filealign:16,-Xlink=-pdbaltpath:a.pdb", *options,
                        "-o", "program.dll", PROGRAM.name], cwd=folder, check=True)
        yield (folder / "program.dll").read_bytes()


def go_source(later):
    """The tables of Go 1.18 or 1.20 for four functions, of which each has a call inlined."""
    names = ["main.work", "runtime.systemstack", "runtime.sigpanic", "runtime.goexit"]
    index = "".join(f".long {16 * n}, record{n} - functions\n" for n in range(4))
    records = "".join(
        f"record{n}: .long {16 * n}, name{n} - names, 0, 0, 1, 6, 9, 3, 0, {'1, ' * later}"
        f"{4 << 24 | [0, 2, 0, 1][n] << 8}, 0, 0, 12, -1, -1, -1, 0\n" for n in range(4))
    texts = "".join(f'name{n}: .asciz "{name}"\n' for n, name in enumerate(names))
    return f"""
        .globl reset
        reset: .fill 64, 1, 0x90
        .section .gopclntab, "a"
        table: .long {0xfffffff0 + later}, 0x08010000
        .quad 4, 1, reset, names - table, units - table, files - table, values - table
        .quad functions - table
        names: .byte 0
        {texts}
        units: .long 0
        files: .asciz "a.go"
        values: .byte 0, 2, 4, 32, 12, 0, 2, 16, 0, 20, 16, 0, 2, 8, 1, 8, 0
        functions: {index} .long 64
        {records}
        tree: .long 0, {'' if later else '0, 0,'} 1, 9, 0
        .section .noptrdata, "aw"
        .quad table, names, 9, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, functions, tree - functions
        .quad 0, 0, 0, 0, 0, 0, 0, reset
        .fill 15, 8, 0
        .quad tree, 0, tree
    """


def go_table(folder):
    for later in (False, True):
        subprocess.run(["gcc", "-xassembler", "-", "-static", "-nostdlib", "-s", "-o", "program",
                        "-Wl,-e,reset,-z,max-page-size=16,-z,noexecstack"],
                       input=go_source(later), text=True, cwd=folder, check=True)
        yield (folder / "program").read_bytes()


def names(folder):
    symbols = ["_ZNKSt6vectorIiSaIiEE4sizeEv.cold", "_ZZ4mainENKUlvE_clEv", "_RNvCs1_5crate1f",
               "_ZN4core3fmt5write17h0123456789abcdefE", "main.(*T[go.shape.int]).run.func1",
               "<a::B<T> as c::D>::e::{{closure}}", "void (*f(int))(a<b>::operator<<) [clone .1]",
               "a/b/C$$Lambda$1+0x0000000800c01000", "\u202e\x1b[2J\ud800"]
    return [name.encode(errors="surrogatepass") for name in symbols + SCRIPT_NAMES]
