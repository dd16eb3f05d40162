"""Talks to the programs of served.c, and to the recorder that attaches to them."""

import signal
import subprocess


class Served:
    """A running scenario. `start` starts a command, as Perch.spawn does."""

    def __init__(self, start, *command):
        self.process = start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = self.process.pid
        assert self.process.stdout.readline() == "ready\n"

    def work(self):
        print(file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "done\n"

    def end(self):
        self.process.stdin.close()
        assert self.process.wait(60) == 0


class Attached:
    """A recorder that has said what it samples."""

    def __init__(self, perch, *flags, **options):
        self.perch = perch
        self.process = perch.start("record", *flags, **options)
        self.said = ""
        while "Ctrl-C stops" not in self.said:
            line = self.process.stderr.readline()
            assert line, self.said
            self.said += line

    def finish(self, interrupt=True):
        if interrupt:
            self.process.send_signal(signal.SIGINT)
        assert self.process.wait(60) == 0, self.process.stderr.read()
        return self.perch.open()
