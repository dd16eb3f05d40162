"""A stand-in for Grafana Pyroscope's Push API on a loopback port.

It holds requests to api/push/v1/push.proto in Connect's JSON form, and to the checks and default
limits of pkg/validation and pkg/distributor. `go tool pprof` decodes the profiles, once
the test looks at them: on a loaded machine, a request would time out meanwhile.
"""

import base64
import functools
import gzip
import json
import re
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import uuid
from dataclasses import dataclass
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.harness import Stacks, output_of

PATH = "/push.v1.PusherService/Push"
HANG, DROP = "hang", "drop"
MB = 1 << 20
CODES = {400: "invalid_argument", 401: "unauthenticated", 429: "resource_exhausted"}


class Refusal(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise Refusal(message, status)


@functools.cache
def pprof_program():
    return output_of("go", "tool", "-n", "pprof").strip()


@dataclass
class Profile:
    labels: dict
    id: str
    types: list  # as Pyroscope names them: name:type:unit:period type:period unit
    started: float
    samples: list  # of frames (root first), values and labels
    size: int

    @property
    def stacks(self):
        return Stacks((frames, values[0]) for frames, values, _ in self.samples)


def parse_locations(text):
    """Gives each location's functions, the innermost first."""
    locations = {}
    for line in text.splitlines():
        if match := re.match(r"\s*(\d+): 0x[0-9a-f]+ (?:M=\d+ )?(.*)", line):
            functions = locations[match[1]] = []
            line = match[2]
        if line.strip():
            functions.append(re.match(r"\s*(.*) \S*:\d+(:\d+)? s=\d+", line)[1])
    return locations


def parse_samples(lines, locations):
    samples = []
    for line in lines:
        if match := re.fullmatch(r"([-\d ]+):([\d ]*)", line):
            frames = [name for id in match[2].split() for name in locations[id]]
            samples.append((tuple(reversed(frames)), [*map(int, match[1].split())], {}))
        else:
            samples[-1][2].update(re.findall(r"(\w+):\[(.*?)\]", line))
    return samples


def decode(labels, id, raw):
    size = len(gzip.decompress(raw))
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(raw)
        command = [pprof_program(), "-raw", "-symbolize=none", file.name]
        result = subprocess.run(command, capture_output=True, env={"TZ": "UTC"})
    require(result.returncode == 0, f"pprof: {result.stderr}")
    head, samples, locations = re.match(
        r"(?s)(.*?)^Samples:\n(.*?)^Locations\n(.*?)^Mappings", result.stdout.decode(), re.M
    ).groups()
    kinds, *rows = samples.splitlines()
    period = re.search(r"PeriodType: (\S+) (\S+)", head).groups()
    types = [(labels["__name__"], *kind.split("/"), *period) for kind in kinds.split()]
    started = datetime.fromisoformat(re.search(r"Time: (\S+ [\d:]+)", head)[1] + "+00:00")
    samples = parse_samples(rows, parse_locations(locations))
    require(not any("-" in kind[1] for kind in types), "sample type contains -")
    require(not any(":" in part for kind in types for part in kind), "ambiguous profile type")
    names = [":".join(kind) for kind in types]
    return Profile(labels, id, names, started.timestamp(), samples, size)


def check_labels(pairs):
    require(all(pair.keys() == {"name", "value"} for pair in pairs), "not a LabelPair")
    labels = {pair["name"]: pair["value"] for pair in pairs}
    require(len(labels) == len(pairs), "duplicate label name")
    require(len(labels) <= 30, "too many label names")
    require(labels.get("service_name"), "service name is not provided")
    require(re.fullmatch(r"[A-Za-z_]\w*", labels.get("__name__", "")), "invalid metric name")
    for name, value in labels.items():
        require(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,1023}", name), f"invalid label name {name}")
        require(len(value.encode()) <= 2048, "label value too long")
    return labels


def check_profile(profile):
    require(-3600 < profile.started - time.time() < 600, "outside of ingestion window")
    require(profile.size <= 4 * MB, "exceeds the size limit")
    require(profile.size <= 2 * MB, "push rate limit exceeded", 429)
    require(len(profile.samples) <= 16000, "exceeds the samples count limit")
    for _, values, labels in profile.samples:
        require(len(values) == len(profile.types), "sample value length mismatch")
        require(len(profile.labels | labels) <= 30, "too many label names")


def read_request(body):
    request, profiles = json.loads(body.decode()), []
    require(request.keys() == {"series"} and request["series"], "no profiles received")
    for series in request["series"]:
        require(series.keys() == {"labels", "samples"}, "not a RawProfileSeries")
        labels = check_labels(series["labels"])
        for sample in series["samples"]:
            require(sample.keys() == {"ID", "rawProfile"}, "not a RawSample")
            raw = base64.b64decode(sample["rawProfile"], validate=True)
            profiles.append((labels, str(uuid.UUID(sample["ID"])), raw))
    return profiles


@dataclass
class Call:
    time: float
    headers: object
    body: bytes
    answer: object


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def setup(self):
        super().setup()
        self.server.owner.connections.append(self.connection)

    def log_message(self, *arguments):
        pass

    def reply(self, status, message="", headers=()):
        content = {"code": CODES.get(status, "unknown"), "message": message}
        body = json.dumps({} if status == 200 else content).encode()
        self.send_response(status)
        for name, value in (("Content-Type", "application/json"), *headers):
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def take(self, body):
        owner = self.server.owner
        require(self.path == owner.prefix + PATH, "no such path", 404)
        require(self.headers["Content-Type"] == "application/json", "not JSON", 415)
        require(self.headers["Connect-Protocol-Version"] in (None, "1"), "unknown protocol")
        given = self.headers["Authorization"]
        require(given == owner.authorization, f"{given} is not known here", 401)
        require(self.headers["X-Scope-OrgID"] == owner.tenant, "no org id", 401)
        try:
            owner.received += read_request(body)
        except Exception as error:
            owner.faults.append(repr(error))
            raise Refusal(str(error), getattr(error, "status", 400)) from error

    def do_POST(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = owner.script.pop(0) if owner.script else owner.otherwise(body)
        owner.calls.append(Call(time.monotonic(), self.headers, body, answer))
        if answer in (HANG, DROP):
            self.close_connection = True
            if answer == HANG:
                self.rfile.read(1)  # until the client gives up
        elif answer != 200:
            status, *headers = answer if isinstance(answer, tuple) else (answer,)
            self.reply(status, "as the test wants", headers)
        else:
            try:
                self.take(body)
                self.reply(200)
            except Refusal as refusal:
                self.reply(refusal.status, str(refusal))


class Server(ThreadingHTTPServer):
    def handle_error(self, request, address):
        """A client may hang up at any time; what is wrong with a request goes to `faults`."""


class Pyroscope:
    """`script` answers the next calls: a status, one with headers, HANG or DROP.

    The port stays bound while the server is stopped, so that nothing else can come to have it.
    """

    def __init__(self, certificate=None):
        self.script, self.otherwise = [], lambda body: 200
        self.prefix, self.tenant, self.authorization = "", None, None
        self.calls, self.faults, self.connections = [], [], []
        self.received, self.decoded = [], []
        self.certificate, self.server = certificate, None
        self.holder = self.bound_socket(0)
        self.port = self.holder.getsockname()[1]
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}"
        self.start()

    @staticmethod
    def bound_socket(port):
        bound = socket.socket()
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        bound.bind(("127.0.0.1", port))
        return bound

    def start(self):
        self.server = Server(("127.0.0.1", self.port), Handler, bind_and_activate=False)
        self.server.socket.close()
        self.server.owner, self.server.socket = self, self.bound_socket(self.port)
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate)
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.server.server_activate()
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if self.server:
            self.server.shutdown()
            self.server.server_close()
        for connection in self.connections:
            try:
                connection.shutdown(socket.SHUT_RD)  # an answer that is due still goes out
            except OSError:
                pass
        self.server, self.connections = None, []

    def close(self):
        self.stop()
        self.holder.close()

    @property
    def profiles(self):
        for entry in self.received[len(self.decoded):]:
            self.decoded.append(decode(*entry))
            check_profile(self.decoded[-1])
        return self.decoded

    def stacks(self, **labels):
        chosen = (each for each in self.profiles if labels.items() <= each.labels.items())
        return Stacks(pair for profile in chosen for pair in profile.stacks.pairs)


def make_authority(folder, name):
    """Gives the files of a private CA, and of a key and certificate from it for 127.0.0.1."""
    authority, key, server = (folder / f"{name}-{part}.pem" for part in ("ca", "key", "server"))
    new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    new += ["-nodes", "-days", "2"]
    run = functools.partial(subprocess.run, check=True, capture_output=True)
    run([*new, "-subj", f"/CN={name}", "-keyout", key, "-out", authority])
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:false"]
    made = run([*new, "-subj", "/CN=server", "-CA", authority, "-CAkey", key, *extensions,
                "-keyout", "-"])
    server.write_bytes(made.stdout)
    return authority, server
