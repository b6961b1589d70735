"""What the end-to-end suites share: the programs, a server process and a protocol client."""

import collections
import contextlib
import os
import pathlib
import select
import signal
import socket
import struct
import subprocess
import tempfile
import time

import msgpack

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("SKYBURST_BUILD", SOURCE / "build")).resolve()
SKYBURST = BUILD / "bin" / "skyburst"
SKYBURSTD = BUILD / "bin" / "skyburstd"

# ./run keeps there the programs whose packages would start a service.
os.environ["PATH"] += f"{os.pathsep}{SOURCE / 'build' / 'tools'}"

# Only a failing test waits this long.
PATIENCE = float(os.environ.get("SKYBURST_PATIENCE", 60))
ADMIN_TOKEN = "admin-token-for-tests"
STATE = tempfile.TemporaryDirectory()  # Viewers keep their key here.
SANITIZER_MARKS = ("Sanitizer", "runtime error:")
SANITIZED = "SKYBURST_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


def built_with(option):
    """Whether the CMake option SKYBURST_`option` is on."""
    return f"SKYBURST_{option}:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()


def environment(extra=None):
    """The caller's environment without its tokens, and with viewers silent."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith("SKYBURST_") and "TOKEN" in name)
    }
    return {**kept, "SKYBURST_SOUND": "off", "XDG_STATE_HOME": STATE.name, **(extra or {})}


def run(*arguments, env=None, status=0, program=SKYBURST, **options):
    """Runs `skyburst` to its end, and checks its exit status unless that is None."""
    done = subprocess.run(
        [str(word) for word in (program, *arguments)],
        env=environment(env),
        capture_output=True,
        **{"text": True, "timeout": PATIENCE, **options},
    )
    assert not any(mark in str(done.stderr) for mark in SANITIZER_MARKS), done.stderr
    assert status is None or done.returncode == status, (done.returncode, done.stderr)
    return done


@contextlib.contextmanager
def started(*arguments, env=None):
    """Has `skyburst` run in the background, with its output in text pipes."""
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen([SKYBURST, *map(str, arguments)], env=environment(env), **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


def eventually(condition, what="the condition", timeout=PATIENCE):
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


def free_port():
    """A loopback port that nothing listens on, for programs that cannot pick their own."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def split_address(address):
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def framed(message):
    """A map, or a body that is already packed, with its length in front."""
    body = message if isinstance(message, bytes) else msgpack.packb(message)
    return struct.pack(">I", len(body)) + body


Particle = collections.namedtuple("Particle", "x y color")


def floats(column):
    return list(struct.unpack(f"<{len(column) // 4}f", column))


def particles(frame):
    """The particles of a plain frame."""
    colors = struct.iter_unpack("4B", frame["color"])
    return list(map(Particle, floats(frame["x"]), floats(frame["y"]), colors))


class Peer:
    """Either end of a socket that carries messages."""

    def __init__(self, connected):
        self.socket = connected
        self.socket.settimeout(PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = connected.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, message_type, **keys):
        self.send_bytes(framed({"type": message_type, **keys}))

    def send_bytes(self, data):
        self.socket.sendall(data)

    def receive_body(self):
        """The next message, still packed, or None once the other end has closed."""
        try:
            header = self.stream.read(4)
            size = int.from_bytes(header, "big")
            body = self.stream.read(size)
        except ConnectionResetError:
            return None
        return body if len(header) == 4 and len(body) == size else None

    def receive(self):
        body = self.receive_body()
        return None if body is None else msgpack.unpackb(body)

    def expect(self, message_type, where=lambda message: True):
        """Skips to the next message of that type for which `where` holds. An error or the end of
        the stream on the way fails the test."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            message = self.receive()
            assert message is not None, f"closed while waiting for {message_type}"
            if message["type"] == message_type and where(message):
                return message
            assert message["type"] != "error", message
        raise AssertionError(f"timed out waiting for {message_type}")


class Client(Peer):
    def __init__(self, address, source=None):
        """`source` is the loopback address to come from."""
        bound = (source, 0) if source else None
        super().__init__(socket.create_connection(split_address(address), PATIENCE, bound))
        self.welcome = None

    def hello(self, **keys):
        self.send("hello", **{"version": 1, **keys})
        self.welcome = self.expect("welcome")
        return self.welcome

    def ask(self, message_type, **keys):
        """Sends an admin's message and returns the reply."""
        self.send(message_type, **keys)
        return self.expect("reply")


class Server:
    """A running `skyburstd`. `address` and `http` are HOST:PORT; HTTP is off unless the arguments
    hold --http. It has ADMIN_TOKEN unless `env` sets that variable, or unsets it with None."""

    def __init__(self, *arguments, env=None, program=SKYBURSTD, **options):
        arguments = [str(word) for word in arguments]
        for flag, value in (("--listen", "127.0.0.1:0"), ("--http", "off")):
            if flag not in arguments:
                arguments += [flag, value]
        variables = environment({"SKYBURST_ADMIN_TOKEN": ADMIN_TOKEN, **(env or {})})
        self.clients = []
        self.errors = tempfile.TemporaryFile("a+", errors="replace")
        self.process = subprocess.Popen(
            [program, *arguments],
            env={name: value for name, value in variables.items() if value is not None},
            stdout=subprocess.PIPE,
            stderr=self.errors,
            bufsize=0,
            **options,
        )
        try:
            listeners = self._read_listeners()
        except BaseException:
            self.process.kill()
            raise
        self.address, self.http = listeners["tcp"], listeners.get("http")
        self.port = split_address(self.address)[1]

    def _read_listeners(self):
        listeners = {}
        while "tcp" not in listeners:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], self.log()
            words = self.process.stdout.readline().decode().split()
            assert words[:1] == ["listening"], f"the server did not start: {self.log()}"
            listeners[words[1]] = words[2]
        return listeners

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def log(self):
        self.errors.seek(0)
        return self.errors.read()

    def connect(self):
        """A client that has said nothing yet. It closes with the server."""
        self.clients.append(Client(self.address))
        return self.clients[-1]

    def join(self, room="main", **keys):
        client = self.connect()
        client.hello(room=room, **keys)
        return client

    def admin(self, room="main"):
        return self.join(room, token=ADMIN_TOKEN, paused=True)

    def rooms(self, **keys):
        """The rooms by name."""
        with Client(self.address) as client:
            client.send("rooms", **keys)
            return {room["name"]: room for room in client.expect("rooms")["rooms"]}

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        # In this order: a later SIGCONT could cancel the stop that LeakSanitizer waits for at exit.
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def close(self):
        """Fails the test if the server crashed, leaked or does not stop cleanly."""
        for client in self.clients:
            client.close()
        # A test that has stopped it has seen the status itself.
        judged = self.process.returncode in (-signal.SIGKILL, 1)
        status, log = self.stop(), self.log()
        self.process.stdout.close()
        self.errors.close()
        assert judged or status == 0, (status, log)
        assert not any(mark in log for mark in SANITIZER_MARKS), log


class MockServer:
    """A loopback listener whose part the test plays, to show a client what a server might do."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(PATIENCE)
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.peers = []

    def accept(self):
        self.peers.append(Peer(self.listener.accept()[0]))
        return self.peers[-1]

    def welcome(self, **keys):
        """Accepts a client, and answers its hello."""
        peer = self.accept()
        peer.hello = peer.expect("hello")
        return self.greet(peer, **keys)

    def greet(self, peer, **keys):
        stage = dict(scene="empty", width=800, height=600, depth=0, rate=60)
        seat = dict(version=1, id=1, role="play", room=peer.hello.get("room", "main"), tick=0)
        peer.send("welcome", **{**stage, **seat, **keys})
        return peer

    def close(self):
        for peer in self.peers:
            peer.close()
        self.listener.close()


def engine_id():
    """What a client of this build says in its hello to be sent inputs."""
    with contextlib.closing(MockServer()) as mock:
        with started("dump", mock.address, "--frames=1", "--encoding=inputs"):
            return mock.accept().expect("hello")["engine"]
