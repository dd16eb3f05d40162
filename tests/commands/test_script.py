import re
import struct

import pytest
from support import synthetic as s
from support.synthetic import MS, Frame, Segment, kernel, save, truncated

LAYOUT = """name: open
ID: 7
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:int flags;\toffset:8;\tsize:4;\tsigned:1;
\tfield:__data_loc char[] path;\toffset:12;\tsize:4;\tsigned:0;

print fmt: "%s with %x", {}(path), REC->flags
"""


@pytest.fixture
def recording(perch):
    main = Frame("main", file="/src/a.c", line=0x12, start=0x1000,
                 inlined=(Frame("step(int)", file="/src/b.h", line=3),))
    segment = Segment().add([truncated(), "f"], time=5 * MS, cpu=-1)
    segment.add([main, kernel("sys_read")], tid=11, comm="io one", cpu=2, time=0)
    return save(perch, segment)


def test_samples_come_in_order_of_time_as_perf_prints_them(recording):
    assert re.fullmatch(
        r"io one    11 \[002\]   100\.000000:    1000000 cpu-clock: \n"
        r"\t[ 0-9a-f]{16} sys_read\+0x0 \(\[kernel\.kallsyms\]\)\n"
        r"\t            1012 step\+0x12 \(inlined\)\n"
        r"\t            1012 main\+0x12 \(/opt/app\)\n\n"
        r"app    10   100\.005000:    1000000 cpu-clock: \n"
        r"\t[ 0-9a-f]{16} f\+0x0 \(/opt/app\)\n"
        r"\t               0 \[truncated\] \(\[unknown\]\)\n\n",
        recording.read("script"))


@pytest.mark.parametrize("options, text", [
    ("-F pid,tid,time --reltime --ns",
     "   10/11        0.000000000: \n   10/10        0.005000000: \n"),
    ("-F comm,sym -G", "          io one   sys_read\n             app   f\n"),
    ("-F sym,srcline --tid 11 --fold-kernel --max-stack 1", "\n\t step (inlined)\n  b.h:3\n\n"),
    ("-F -comm,-cpu,-time,-ip,-sym,-dso,+state --tid 11", "   11    1000000 cpu-clock: running \n"),
    ("-F trace:comm -F sw:tid", "   11 \n   10 \n"),
])
def test_fields_can_be_chosen(recording, options, text):
    assert recording.read("script", *options.split()) == text


def test_a_field_that_perch_lacks_is_refused_by_name(perch):
    assert "'brstack'" in perch.run("script", "-F", "comm,brstack", status=2).stderr


def test_the_dump_has_every_record(recording):
    kinds = [line.split()[0] for line in recording.read("script", "-D").splitlines()]
    assert [kinds.count(kind) for kind in ("CHUNK", "THREAD", "STACK", "SAMPLE")] == [4, 2, 4, 2]


@pytest.mark.parametrize("helper, text", [
    ("__get_str", "/e\\x09tc with 41"), ("__from_a_newer_kernel", "flags=65 path=/e\\x09tc")])
def test_tracepoint_fields_follow_the_layout(perch, helper, text):
    segment = Segment("fs:open", unit=s.COUNT, period=1, frequency=0, layout=LAYOUT.format(helper))
    for payload in (struct.pack("<HxxiiHH", 7, 10, 0x41, 16, 6) + b"/e\ttc\0", b"short",
                    struct.pack("<HxxiiHH", 7, 10, 0, 0xFFFF, 0xFFFF)):
        segment.add("f", payload=payload)
    lines = save(perch, segment).read("script", "-F", "event,trace").splitlines()
    assert lines[:2] == [f"fs:open: {text}", "fs:open: "] and len(lines) == 3


def test_a_real_tracepoint_shows_its_fields(root_perch):
    recording = root_perch.record("sh", "-c", "exec 7</dev/null; exec 7<&-",
                                  flags=("-e", "syscalls:sys_enter_close", "-c", "1"))
    assert re.search(r"^sh +\d+ \[\d+\] +[\d.]+: syscalls:sys_enter_close: fd: 0x0+7\n\t.*close",
                     recording.read("script"), re.M)
