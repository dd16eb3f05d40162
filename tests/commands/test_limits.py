"""What docs/limits.md states: large honest files open, and small ones that expand are refused.

Every command runs in 1 GB of address space and a minute of CPU time. The kernel ends one that takes
longer, so no verdict depends on how busy the machine is.
"""

import gzip
import json
import struct
import zlib

import pytest
from support import perf_file, synthetic
from support.firmware import frames_of, text_capture
from support.protobuf import message
from support.synthetic import HEADER, Frame, Segment, chunk, save, uleb

CAPPED = ("prlimit", f"--as={2**30}", "--cpu=60")
EXPANDS = "expands to more than 256 MB plus 256 times its size"
MB = 2**20


def run(perch, data, *command, **options):
    (perch.folder / "input").write_bytes(data)
    return perch.run(*(command or ["info"]), "-i", "input", under=CAPPED, **options)


def table(number, rows, *columns):
    sized = b"".join(uleb(len(column)) + column for column in columns)
    return uleb(number) + uleb(rows) + uleb(len(columns)) + sized


def recording(*chunks):
    """With one event, thread, object, function, frame and stack, and a long string 1."""
    segment = Segment("e" * 65536).add("f")
    return HEADER + segment.encode() + b"".join(chunks) + chunk(b"END.")


def tight_chunk(kind, body):
    return chunk(kind, body, level=9)


def rows_of_zeros(number, rows, times=1):
    kind = b"SAMP" if number == synthetic.SAMPLES else b"DICT"
    return recording(tight_chunk(kind, table(number, rows, bytes(rows))) * times)


def uses_of_a_long_name():
    return recording(tight_chunk(b"DICT", table(synthetic.FUNCTIONS, 10**5, b"\2" + bytes(10**5))))


def inlined_calls():
    rows = 100_000
    names = table(synthetic.NAMES, rows, bytes(rows), uleb(256) * rows, bytes(256 * rows))
    return recording(tight_chunk(b"DICT", names))


def stacks():
    """Chains of 50,000 frames, each on the first frame of the one before."""
    parents = (uleb(49_999) + bytes(49_999)) * 40
    first = table(synthetic.STACKS, 50_000, b"\1" + bytes(49_999), b"\1" * 50_000)
    more = table(synthetic.STACKS, 2 * 10**6, parents, b"\1" * 2 * 10**6)
    return recording(tight_chunk(b"DICT", first), tight_chunk(b"DICT", more) * 20)


def packed(piece, times):
    return gzip.compress(piece) * times


def pprof(*fields):
    head = message((1, message((1, 1), (2, 1))), (6, b""), (6, b"n"), (6, b"x" * 65536))
    return gzip.compress(head + b"".join(fields))


def pprof_with_a_long_name_in_every_line():
    lines = message((4, message((1, 1)))) * 100_000
    return pprof(message((5, message((1, 1), (2, 2))), (4, message((1, 1)) + lines),
                         (2, message((1, 1), (2, 1)))))


def zstd_records(record, times):
    """A record of 64 KB or less, whose first 8 bytes are followed by one byte over and over."""
    block = (8 << 3).to_bytes(3, "little") + record[:8]
    block += (len(record) - 8 << 3 | 2).to_bytes(3, "little") + record[8:9]
    frame = perf_file.record(81, 0, b"\x28\xb5\x2f\xfd\0\x50")
    return frame + perf_file.record(81, 0, block * 4000) * (times // 4000)


def perf_with_forks_of_many_mappings():
    made = perf_file.PerfFile("x86_64")
    for number in range(10_000):
        made.map("//anon", 0x10000 * number, 1)
    for pid in range(100, 10_100):
        made.add(7, 0, struct.pack("<IIIIQ", pid, 7, pid, 7, 2), 2)
    return made.data


def perf_with_compressed_headers():
    return perf_file.PerfFile("x86_64").data + zstd_records(
        perf_file.record(80, 0, b"\3" * 65000), 40_000)


BOMBS = {
    "strings": lambda: rows_of_zeros(synthetic.STRINGS, 20 * MB),
    "threads": lambda: rows_of_zeros(synthetic.THREADS, MB, 20),
    "objects": lambda: rows_of_zeros(synthetic.OBJECTS, 20 * MB),
    "frames": lambda: rows_of_zeros(synthetic.FRAMES, MB, 20),
    "samples": lambda: rows_of_zeros(synthetic.SAMPLES, 8 * MB, 100),
    "stacks": stacks,
    "inlined calls": inlined_calls,
    "inlined calls in deep stacks": lambda: recording(
        tight_chunk(b"DICT", one_name(256) + one_stack(70_000))),
    "uses of a long name": uses_of_a_long_name,
    "gzip of one line": lambda: packed(b"a" * 4 * MB, 500),
    "gzip of a recording": lambda: gzip.compress(HEADER + chunk(b"SEGM") * MB),
    "gzip of deep stacks": lambda: b"".join(
        packed(f"f{number};".encode(), 1) + deep
        for deep in [packed(b"a;" * 60_000 + b"b 1\n", 1)] for number in range(600)),
    "pprof of empty samples": lambda: pprof(message((2, b"")) * 10 * MB),
    "pprof of long names": pprof_with_a_long_name_in_every_line,
    "perf.data of forks": perf_with_forks_of_many_mappings,
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_small_file_that_expands_is_refused(perch, bomb):
    data = BOMBS[bomb]()
    assert len(data) < 3 * MB
    said = run(perch, data, "report", "--stdio", status=1).stderr
    assert "input" in said and EXPANDS in said and "PERCH_EXPANSION_MB" in said


def test_zstd_in_perf_data_is_held_to_the_allowance(perch):
    data = perf_file.PerfFile("x86_64").data + zstd_records(
        perf_file.record(30, 0, bytes(65000)), 8000)
    (perch.folder / "input").write_bytes(gzip.compress(data))
    refusal = perch.run("info", "-i", "input", env={"PERCH_EXPANSION_MB": "8"}, status=1)
    assert "more than 8 MB" in refusal.stderr
    perch.run("info", "-i", "input")


def test_perf_compresses_no_headers(perch):
    assert "damaged" in run(perch, perf_with_compressed_headers()).stdout


def test_the_allowance_can_be_raised(perch):
    data = recording(tight_chunk(b"DICT", table(synthetic.FUNCTIONS, 5000, b"\2" + bytes(5000))))
    assert EXPANDS in run(perch, data, status=1).stderr
    run(perch, data, env={"PERCH_EXPANSION_MB": "400"})


def claiming(kind, stored_size, body_size):
    head = kind + struct.pack("<II", stored_size, body_size)
    return head + struct.pack("<I", zlib.crc32(head))


def one_stack(depth):
    return table(synthetic.STACKS, depth - 1, bytes(depth - 1), b"\1" * (depth - 1))


def one_name(places):
    return table(synthetic.NAMES, 1, b"\0", uleb(places), bytes(places))


def one_string(size):
    return table(synthetic.STRINGS, 1, uleb(size), b"s" * size)


def events(count):
    return table(synthetic.EVENTS, count - 1, bytes(count - 1))


@pytest.mark.parametrize("make, most", [(one_stack, 70_000), (one_name, 256), (one_string, 65536),
                                        (events, 4096)])
def test_a_recording_may_reach_each_limit_and_ends_where_it_goes_beyond(perch, make, most):
    for amount, complete in ((most, True), (most + 1, False)):
        result = run(perch, recording(chunk(b"DICT", make(amount))), "info", "--format", "json")
        info = json.loads(result.stdout)
        assert (info["samples"], info["complete"]) == (1, complete)


@pytest.mark.parametrize("lie", [
    claiming(b"DICT", 2**32 - 1, 0), claiming(b"DICT", 0, 2**32 - 1), claiming(b"SAMP", 0, 60 * MB),
    chunk(b"DICT", table(synthetic.FRAMES, 2**60, b"\0")),
    chunk(b"SAMP", table(synthetic.SAMPLES, 2**60, b"\0")),
    chunk(b"DICT", uleb(synthetic.STACKS) + uleb(1) + uleb(2**60)),
], ids=["stored size", "body size", "body without bytes", "rows", "samples", "columns"])
def test_counts_are_not_believed(perch, lie):
    result = run(perch, recording(lie), "export")
    assert result.stdout == "f 1\n" and "damaged at byte" in result.stderr


def test_imported_stacks_may_be_as_deep_as_recorded_ones(perch):
    def in_pprof(depth):
        return pprof(message((4, message((1, 1))), (2, message((1, b"\1" * depth), (2, 1)))))

    assert run(perch, b"f;" * 69_998 + b"g 1\n", "export").stdout.count(";") == 69_998
    assert run(perch, in_pprof(69_999), "export").stdout.count(";") == 69_998
    for data in (b"f;" * 69_999 + b"g 1\n", in_pprof(70_000)):
        assert "70000 frames or more" in run(perch, data, status=1).stderr


def test_a_name_is_cut_at_64_kb(perch):
    assert run(perch, b"n" * 70_000 + b" 1\n", "export").stdout == "n" * 65536 + " 1\n"


def test_perf_data_with_too_many_events_is_refused(perch):
    made = perf_file.PerfFile("x86_64", configs=range(4097))
    assert "more than 4096 events" in run(perch, made.data, status=1).stderr


@pytest.fixture(scope="module")
def every_depth(module_perch):
    """Samples at each depth of one long stack: 50 million frames, if they are spelt out."""
    segment, stack = Segment(), 0
    for depth in range(10_000):
        stack = segment.stack([Frame(f"f{depth % 5000}")], stack)
        segment.add(stack)
    return save(module_perch, segment).path


@pytest.mark.parametrize("command", [
    "report --stdio --children", "report --stdio -g caller", "report --stdio -g callee",
    "report --stdio --callers f7", "report --format json", "flame -o out.html",
    "flame -o out.svg", "flame --inverted -o out.svg", "flame --inverted -o out.html",
    "diff",
])
def test_views_do_not_multiply_stacks_out(perch, every_depth, command):
    inputs = [every_depth] * 2 if command == "diff" else ["-i", every_depth]
    perch.run(*command.split(), *inputs, under=CAPPED)


def test_pprof_which_spells_every_stack_out_is_held_to_the_allowance(perch, every_depth):
    said = perch.run("export", "-o", "a.pprof", "-i", every_depth, under=CAPPED, status=1).stderr
    assert EXPANDS in said


@pytest.mark.parametrize("printing, shown", [
    ('"%5d%% a/b", REC->n / 2 + 4', "    4% a/b"), ('"%d", 1 / REC->n', "n=0"),
    ('"%d", 1 % REC->n', "n=0"), ('"%*d", 2000000000, 1', "n=0"), ('"%999999999d", 1', "n=0"),
    ('"%s", __print_hex(REC->n, 99999999)', "n=0"),
    ('"%s", __print_array(REC->n, 99999999, 4)', "n=0"),
])
def test_a_tracepoints_format_that_could_crash_gives_plain_fields(perch, printing, shown):
    layout = ("name: x\nID: 7\nformat:\n"
              "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
              f"\tfield:int n;\toffset:4;\tsize:4;\tsigned:1;\n\nprint fmt: {printing}\n")
    save(perch, Segment("t:x", period=1, layout=layout).add("main", payload=bytes(8)))
    assert f"t:x: {shown.strip()}" in perch.run("script", under=CAPPED).stdout


def test_a_linker_map_with_every_symbol_at_one_address(perch):
    symbols = "".join(f"00000100 00000010 T f{number}\n" for number in range(200_000))
    (perch.folder / "app.nm").write_text(symbols + symbols.replace(" 00000010", ""))
    capture = text_capture(frames_of({0x104: 1})).encode()
    run(perch, capture, "import", "--image", "app.nm")
