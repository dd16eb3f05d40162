"""Spends its time in Python that native code has called, and in native code below Python."""

import os
import sys
import time
import zlib


def rank(number):
    return sum(step * number for step in range(200))


def order():
    return sorted(range(50), key=rank)


class Packer:
    def pack(self):
        return zlib.compress(bytes(range(256)) * 400)


def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        order()
        Packer().pack()


def main():
    print(os.getpid(), flush=True)
    if "wait" in sys.argv:
        sys.stdin.read()
    if "fork" in sys.argv and (child := os.fork()):
        print(child)
        os.wait()
    else:
        work(float(sys.argv[1]))


main()
