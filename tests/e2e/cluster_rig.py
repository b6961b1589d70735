"""A real Redis and a cluster of servers on loopback."""

import contextlib
import socket
import subprocess
import threading

from harness import ADMIN_TOKEN, PATIENCE, Client, eventually, free_port

PASSWORD = "p@ss/w0rd"
LEASE = 1


def url_of(port):
    return f"redis://:p%40ss%2Fw0rd@127.0.0.1:{port}/2"


class Redis:
    """It keeps nothing on disk, so a restart empties it."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = url_of(self.port)
        self.start()

    def start(self):
        settings = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", PASSWORD]
        self.process = subprocess.Popen(
            ["redis-server", *settings, "--save", "", "--dir", self.folder],
            stdout=subprocess.DEVNULL,
        )
        eventually(self.is_up, "Redis")

    def is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def call(self, *words):
        command = ["redis-cli", "-p", str(self.port), "-n", "2", "--no-auth-warning"]
        command += ["-a", PASSWORD, *map(str, words)]
        done = subprocess.run(command, capture_output=True, timeout=PATIENCE, check=True)
        return done.stdout.removesuffix(b"\n")

    def close(self):
        self.process.kill()
        self.process.wait()


class Wire:
    """A way to `redis` that a test can lead elsewhere, or cut so that its bytes wait."""

    def __init__(self, redis):
        self.redis = redis
        self.whole = threading.Event()
        self.whole.set()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = url_of(self.listener.getsockname()[1])
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.socket()
                far.connect_ex(("127.0.0.1", self.redis.port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with contextlib.suppress(OSError):
            while (data := source.recv(65536)) and self.whole.wait():
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.whole.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


class Cluster:
    def __init__(self, redis, start_server, cleanup):
        self.redis, self.start_server, self.cleanup = redis, start_server, cleanup
        self.nodes = []

    def add(self, *arguments):
        flags = ["--redis", self.redis.url, "--lease", LEASE, "--save-interval", 0.2]
        self.nodes.append(self.start_server(*flags, "--room", "main=empty", *arguments))
        return self.nodes[-1]

    def grow(self, count, *arguments):
        """Adds nodes, and waits until `main`'s welcome names all the others."""
        for _ in range(count):
            self.add(*arguments)

        def is_whole():
            with self.join("main") as viewer:
                return set(viewer.welcome["nodes"]) == {
                    node.address for node in self.nodes if node is not viewer.node
                }

        eventually(is_whole, "every node")

    def node(self, address):
        return next(node for node in self.nodes if node.address == address)

    def remove(self, node, how):
        self.nodes.remove(node)
        return node.stop(how)

    def try_join(self, room, node, **keys):
        """Follows redirects among the live nodes. None means: try again."""
        address = node.address
        while address in [node.address for node in self.nodes]:
            client = self.cleanup.enter_context(Client(address))
            client.send("hello", version=1, room=room, **keys)
            answer = client.receive()
            if answer and answer["type"] == "welcome":
                client.welcome, client.node = answer, self.node(address)
                return client
            client.close()
            assert not answer or answer.get("code") != "no_room", answer
            address = answer and answer.get("address")
        return None

    def join(self, room, node=None, **keys):
        return eventually(lambda: self.try_join(room, node or self.nodes[0], **keys), room)

    def admin(self, room="main"):
        return self.join(room, token=ADMIN_TOKEN, paused=True)

    def await_save(self, room):
        """Until Redis holds a save that began after this call."""
        for _ in range(2):
            before = self.redis.call("HGET", "skyburst:saves", room)
            eventually(lambda: self.redis.call("HGET", "skyburst:saves", room) != before, "a save")


def drain(client):
    """The messages up to and including the first that is no frame; None stands for the end."""
    messages = [client.receive()]
    while messages[-1] and messages[-1]["type"] in ("frame", "welcome"):
        messages.append(client.receive())
    return messages


def start_redis(cleanup, folder):
    return cleanup.enter_context(contextlib.closing(Redis(folder)))
