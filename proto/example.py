"""Joins a Skyburst room, adds a red particle and prints where it goes.

Usage: python3 example.py [HOST [PORT [ROOM]]]    (needs the msgpack package)
"""

import os
import socket
import struct
import sys

import msgpack  # type: ignore

host, port, room = sys.argv[1:] + ["127.0.0.1", "7420", "empty"][len(sys.argv) - 1 :]
server = socket.create_connection((host, int(port)))
stream = server.makefile("rb")


def send(**message: object) -> None:
    body = msgpack.packb(message)
    server.sendall(struct.pack(">I", len(body)) + body)


send(type="hello", version=1, room=room, name="example", token=os.getenv("SKYBURST_TOKEN"))
red = bytes([255, 0, 0, 255])
while header := stream.read(4):
    message = msgpack.unpackb(stream.read(int.from_bytes(header, "big")))
    if message["type"] in ("error", "redirect"):
        sys.exit(repr(message))
    if message["type"] == "welcome":
        send(type="add", particles=[dict(x=100, y=300, dx=2, lifetime=600, color=list(red))])
    if message["type"] == "frame":
        columns = (struct.iter_unpack(f, message[key]) for f, key in (("<f", "x"), ("4s", "color")))
        for (x,), (color,) in zip(*columns):
            if color == red:
                print(f"tick {message['tick']}: x = {x:g}")
                if x >= 200:
                    sys.exit()
sys.exit("the server closed the connection")
