"""Writes recordings whose right profile is known exactly, from the format's description."""

import struct
import zlib
from dataclasses import dataclass, field

MS = 1_000_000
SECOND = 1000 * MS
START = 100 * SECOND
BOOT = 1_700_000_000 * SECOND - START
HEADER = b"\x89perch\r\n" + struct.pack("<I", 1)
HEADER += struct.pack("<I", zlib.crc32(HEADER))

NATIVE, KERNEL, JIT, UNKNOWN, TRUNCATED = range(5)
COUNT, NANOSECONDS, BYTES = range(3)
WALL, USER_ONLY = 1, 2
LOST, THROTTLED, TOTAL, LOST_RECORDS = range(4)
UNNAMED, DOUBTFUL, INTERPRETER = 1, 2, 4
RUNNING, RUNNABLE, WAITING = range(3)
USER, SYSTEM, INTERRUPT, IDLE = range(4)

(STRINGS, PROPERTIES, EVENTS, TALLIES, THREADS, OBJECTS, CODE, FUNCTIONS, FRAMES, NAMES, STACKS,
 CLOCK, SAMPLES) = range(13)
DIFFERENCES = {THREADS: range(5), FUNCTIONS: range(3), FRAMES: [1], NAMES: [0, 2]}


@dataclass(frozen=True)
class Frame:
    """A place in a function. `inlined` are the Frames inlined there, outermost first."""

    name: object
    module: str = "app"
    file: str = ""
    line: int = 0
    start: int = 0
    offset: int = 0
    kind: int = NATIVE
    flags: int = 0
    short_name: str = ""
    build_id: str = ""
    inlined: tuple = field(default=())


def kernel(name):
    return Frame(name, "[kernel]", kind=KERNEL)


def truncated(reason=1):
    return Frame(None, "[truncated]", kind=TRUNCATED, offset=reason)


def uleb(value):
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def zigzag(difference):
    difference = (difference + 2**63) % 2**64 - 2**63
    return 2 * difference if difference >= 0 else -2 * difference - 1


def differences(values):
    return [value - before for before, value in zip([0, *values], values)]


def table(number, rows):
    """A cell is a number, raw bytes, or a list of numbers."""
    if not rows:
        return b""
    out = uleb(number) + uleb(len(rows)) + uleb(len(rows[0]))
    for index, cells in enumerate(zip(*rows)):
        values = [v for cell in cells for v in (cell if isinstance(cell, list) else [cell])]
        if index in DIFFERENCES.get(number, ()):
            values = map(zigzag, differences(values))
        elif (number, index) == (SAMPLES, 5):
            values = map(zigzag, [values[0], *differences(differences(values)[1:])])
        column = b"".join(value if isinstance(value, bytes) else uleb(value) for value in values)
        out += uleb(len(column)) + column
    return out


def chunk(kind, body=b"", level=1):
    stored = zlib.compress(body, level)[2:-4] if body else b""
    header = kind + struct.pack("<II", len(stored), len(body))
    return header + struct.pack("<I", zlib.crc32(header + stored)) + stored


class Segment:
    """Samples follow each other a period apart unless they are given times."""

    def __init__(self, name="cpu-clock", start=START, boot=BOOT, **event):
        self.tables = {number: [] for number in range(SAMPLES + 1)}
        self.ids = {}
        self.start = self.now = start
        self.boot = boot
        self.event(name, **event)
        self.property("sampler", "perf")

    def row(self, number, *cells, key=None):
        """The index of a row, which is added unless it is there."""
        key = (number, key or cells)
        if key not in self.ids:
            self.ids[key] = len(self.tables[number])
            self.tables[number].append(cells)
        return self.ids[key]

    def string(self, text):
        data = text if isinstance(text, bytes) else text.encode()
        return self.row(STRINGS, len(data), data) + 1 if data else 0

    def property(self, key, value):
        self.row(PROPERTIES, self.string(key), self.string(value))
        return self

    def event(self, name, unit=NANOSECONDS, flags=0, period=MS, frequency=1000, layout=""):
        return self.row(EVENTS, self.string(name), unit, flags, period, frequency,
                        self.string(layout))

    def tally(self, kind, amount, event=0):
        self.tables[TALLIES].append((event, kind, amount))
        return self

    def function(self, frame, start):
        return self.row(FUNCTIONS, self.string(frame.name), self.string(frame.short_name), start,
                        0x100 if start else 0, frame.flags)

    def frame(self, frame):
        if (FRAMES, frame) in self.ids:
            return self.ids[FRAMES, frame]
        path = "" if frame.module.startswith("[") else f"/opt/{frame.module}"
        names = map(self.string, (frame.module, path, frame.build_id))
        module = self.row(OBJECTS, frame.kind, 1, *names)
        start = frame.start or 0x1000 + zlib.crc32(repr(frame.name).encode()) % 0x100000 * 0x100
        offset = frame.offset or start + frame.line
        index = self.row(FRAMES, module, offset, key=frame)
        if frame.name is not None:
            places = [*reversed(frame.inlined), frame]
            self.tables[NAMES].append((
                index, len(places),
                [self.function(place, start if place is frame else 0) for place in places],
                [self.string(place.file) for place in places], [place.line for place in places],
            ))
        return index

    def stack(self, frames, callers=0):
        """`frames` are Frames or names, root first, or names joined by spaces."""
        for frame in frames.split() if isinstance(frames, str) else frames:
            index = self.frame(frame if isinstance(frame, Frame) else Frame(frame))
            back = len(self.tables[STACKS]) - callers
            callers = self.row(STACKS, back, index + 1, key=(callers, index)) + 1
        return callers

    def add(self, stack, count=1, *, event=0, pid=10, tid=None, comm="app", process=None, born=1,
            cpu=0, state=RUNNING, mode=USER, time=None, weight=None, observations=1, exact=False,
            payload=b""):
        stack = stack if isinstance(stack, int) else self.stack(stack)
        thread = self.row(THREADS, pid, tid or pid, born, self.string(comm),
                          self.string(process or comm))
        usual = self.tables[EVENTS][event][3] * observations
        weight = usual if weight is None else weight
        for _ in range(count):
            when = self.now if time is None else self.start + time
            self.now = self.start and max(self.now, when + (weight if state else MS))
            self.tables[SAMPLES].append((
                stack, thread, event, mode | state << 3 | exact << 6, cpu + 1, when,
                zigzag(weight - usual), observations - 1, len(payload), payload,
            ))
        return self

    def wait(self, stack, length, state=WAITING, **details):
        return self.add(stack, state=state, weight=length, exact=True, **details)

    def encode(self):
        self.tables[CLOCK] = [(self.start, self.start and self.boot + self.start, self.now)]
        dictionary = b"".join(table(number, self.tables[number]) for number in range(SAMPLES))
        samples = table(SAMPLES, self.tables[SAMPLES])
        return chunk(b"SEGM") + chunk(b"DICT", dictionary) + chunk(b"SAMP", samples)


def save(perch, *segments, name="perch.data"):
    """Writes the segments as one file in perch's folder, and opens it."""
    body = b"".join(segment.encode() for segment in segments) + chunk(b"END.")
    (perch.folder / name).write_bytes(HEADER + body)
    return perch.open(name)
