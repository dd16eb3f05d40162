"""Writes perf.data files that this machine's perf cannot: of other machines, old, or overloaded."""

import struct

KERNEL, USER, GUEST = 1, 2, 4
IP_TID_TIME_ID_CHAIN = 0x67
CONTEXT_USER = 2**64 - 512


def padded(text):
    return text.encode().ljust(len(text) // 8 * 8 + 8, b"\0")


def record(kind, misc, body):
    return struct.pack("<IHH", kind, misc, len(body) + 8) + body


class PerfFile:
    """The pipe form, with the 80-byte attr of perf 3.4. Events' ids count from 1."""

    def __init__(self, machine, configs=(0,), lost_counted=False):
        self.data = b"PERFILE2" + struct.pack("<Q", 16)
        for number, config in enumerate(configs, 1):
            attr = struct.pack("<IIQQQQQ", 0, 80, config, 1000, IP_TID_TIME_ID_CHAIN,
                               4 | lost_counted << 4, 1 << 18)
            self.data += record(64, 0, attr.ljust(80, b"\0") + struct.pack("<Q", number))
        for feature, text in ((3, "elsewhere"), (6, machine)):
            field = padded(text)
            self.data += record(80, 0, struct.pack("<QI", feature, len(field)) + field)

    def add(self, kind, misc, body, time=0, event=1):
        self.data += record(kind, misc, body + struct.pack("<IIQQ", 7, 7, time, event))

    def map(self, path, start, time, size=0x10000, offset=0, mode=USER):
        self.add(1, mode, struct.pack("<IIQQQ", 7, 7, start, size, offset) + padded(path), time)

    def sample(self, time, *chain, mode=USER, event=1):
        marked = [CONTEXT_USER, *chain] if mode == USER else []
        self.data += record(9, mode, struct.pack(f"<QIIQQQ{len(marked)}Q", chain[0], 7, 7, time,
                                                 event, len(marked), *marked))

    def end_round(self):
        self.data += record(68, 0, b"")

    def save(self, perch):
        (perch.folder / "made.perf").write_bytes(self.data)
        return perch.open("made.perf")
