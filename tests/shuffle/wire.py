"""A bare client of the shuffle protocol, for what Spark's own client would never send."""

import base64
import hashlib
import itertools
import re
import socket
import struct

CHUNK_REQUEST, CHUNK, CHUNK_FAILURE, RPC, RPC_REPLY, RPC_FAILURE = range(6)
STREAM_REQUEST, STREAM, STREAM_FAILURE, ONE_WAY, UPLOAD, MERGED_META = range(6, 12)


class Refused(Exception):
    """The server answered with a failure message."""


def i32(number):
    return struct.pack(">i", number)


def i64(number):
    return struct.pack(">q", number)


def text(value):
    encoded = value if isinstance(value, bytes) else str(value).encode()
    return i32(len(encoded)) + encoded


def array(encode, values):
    return i32(len(values)) + b"".join(map(encode, values))


def frame(kind, fields):
    return i64(9 + len(fields)) + bytes([kind]) + fields


def rpc_frame(body):
    return frame(RPC, i64(1) + text(body))


def chunk_request(stream, index):
    return frame(CHUNK_REQUEST, i64(stream) + i32(index))


def stream_request(stream, index):
    return frame(STREAM_REQUEST, text(f"{stream}_{index}"))


def about(kind, executor):
    return bytes([kind]) + text(executor.app) + text(executor.id)


def registration(executor):
    return about(2, executor) + array(text, executor.dirs) + i32(executor.sub_dirs) + text("sort")


def open_blocks(executor, blocks):
    return about(0, executor) + array(text, blocks)


class Client:
    def __init__(self, server, tls=None):
        self.socket = socket.create_connection((server.bind, server.port), timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=server.bind)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def read(self, count):
        data = bytearray()
        while len(data) < count:
            if not (piece := self.socket.recv(min(count - len(data), 1 << 20))):
                raise ConnectionResetError("the server closed the connection")
            data += piece
        return bytes(data)

    def reply(self):
        """The next reply's block or RPC body."""
        size, kind = struct.unpack(">qb", self.read(9))
        fields = self.read(size - 9)
        if kind in (CHUNK, RPC_REPLY):
            return fields[12:]
        if kind == STREAM:
            return self.read(int.from_bytes(fields[-8:], "big"))
        raise Refused(fields[{CHUNK_FAILURE: 16, RPC_FAILURE: 12}.get(kind, 4) :].decode())

    def is_closed_without_reply(self):
        try:
            return self.socket.recv(1) == b""
        except ConnectionResetError:
            return True

    def rpc(self, body):
        self.send(rpc_frame(body))
        return self.reply()

    def register(self, executor):
        assert self.rpc(registration(executor)) == b""

    def remove(self, executor, *names):
        return int.from_bytes(self.rpc(about(7, executor) + array(text, names))[1:], "big")

    def open(self, executor, *blocks):
        return int.from_bytes(self.rpc(open_blocks(executor, blocks))[1:9], "big")

    def request(self, executor, *blocks, encode=chunk_request):
        """Asks for the blocks without reading them."""
        stream = self.open(executor, *blocks)
        self.send(b"".join(map(encode, itertools.repeat(stream), range(len(blocks)))))

    def fetch(self, executor, block):
        self.request(executor, block)
        return self.reply()

    def sasl_step(self, app, token):
        return self.rpc(b"\xea" + text(app) + text(token)).decode()

    def authenticate(self, app, secret, qop="auth"):
        """SASL DIGEST-MD5. Returns the token that proved the secret."""
        nonce = re.search('nonce="(.*?)"', self.sasl_step(app, ""))[1]
        user = base64.b64encode(b"sparkSaslUser")
        password = base64.encodebytes(secret.encode()).strip()
        login = hashlib.md5(b"%s:default:%s" % (user, password)).digest()
        session = hashlib.md5(login + f":{nonce}:ours".encode()).hexdigest()
        target = hashlib.md5(b"AUTHENTICATE:null/default").hexdigest()
        proof = hashlib.md5(f"{session}:{nonce}:00000001:ours:{qop}:{target}".encode()).hexdigest()
        token = f'nonce="{nonce}",cnonce="ours",digest-uri="null/default",'
        token += f"response={proof},qop={qop}"
        assert self.sasl_step(app, token).startswith("rspauth=")
        return token
