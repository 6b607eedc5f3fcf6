"""A bare HTTP client and receiver. The load shares the cores with the servers, so it must cost little."""

import asyncio
from urllib.parse import urlsplit

import httptools


class Connection(asyncio.Protocol):
    """One request at a time, on a connection that is kept alive."""

    @classmethod
    async def open(cls, url, headers):
        address = urlsplit(url)
        _, connection = await asyncio.get_running_loop().create_connection(cls, address.hostname, address.port)
        connection.aim_at(url, headers)
        return connection

    def aim_at(self, url, headers):
        _, _, host, path = url.split("/", 3)
        fields = {"Host": host, "Content-Type": "application/json", **headers}
        self.path = f"/{path}"
        self.headers = "".join(f"{name}: {value}\r\n" for name, value in fields.items())

    def connection_made(self, transport):
        self.transport = transport
        self.parser = httptools.HttpResponseParser(self)
        self.answer = None

    def request(self, method, suffix, body=b""):
        """Returns a future of (status, body). `chunks` holds the body so far."""
        self.chunks = []
        self.answer = asyncio.get_running_loop().create_future()
        head = f"{method} {self.path}{suffix} HTTP/1.1\r\n{self.headers}Content-Length: {len(body)}\r\n\r\n"
        self.transport.writelines([head.encode(), body])
        return self.answer

    def close(self):
        if self.answer:
            self.answer.cancel()
        self.transport.close()

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_body(self, chunk):
        self.chunks.append(chunk)

    def on_message_complete(self):
        if not self.answer.done():
            self.answer.set_result((self.parser.get_status_code(), b"".join(self.chunks)))

    def connection_lost(self, error):
        if self.answer and not self.answer.done():
            self.answer.set_exception(ConnectionError("The server hung up."))


class Receiver(asyncio.Protocol):
    """Answers every request with 200, and gives its body to `hear`."""

    def __init__(self, hear):
        self.hear = hear
        self.chunks = []

    def connection_made(self, transport):
        self.transport = transport
        self.parser = httptools.HttpRequestParser(self)

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_body(self, chunk):
        self.chunks.append(chunk)

    def on_message_complete(self):
        body, self.chunks = b"".join(self.chunks), []
        self.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
        self.hear(body)
