"""A loopback HTTP server with paging, a rate limit, latency and faults, for the platforms."""

import gzip
import json
import math
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Call:
    host: str
    path: str
    query: dict
    token: str | None
    body: dict | None = None

    def get(self, name, default=None):
        return self.query.get(name, [default])[0]


@dataclass
class Answer:
    body: object
    """JSON's types, or bytes, or an iterator of bytes that ends with the connection."""
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Answer(None, status=0)


def html(status):
    return Answer(b"<html><h1>Oops</h1></html>", status, {"content-type": "text/html"})


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class Server:
    page_size = 10
    """The most that a page holds, whatever is asked: short pages are within the contracts."""

    def __init__(self, world=None):
        self.world = world
        self.calls = []
        self.latency = 0.0
        self.fault = lambda call: None
        """May return an answer in place of the right one."""
        self.rate_limit = None
        """Requests, and seconds."""
        self.refused = 0
        self._windows = {}
        self._lock = threading.RLock()

    def __enter__(self):
        self._listener = _Listener(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown()
        self._listener.server_close()

    def respond(self, call):
        with self._lock:
            self.calls.append(call)
            left, ends = self._count(call)
            self.refused += left < 0
        answer = Answer({"error": "Too many"}, 429) if left < 0 else self.fault(call)
        with self._lock:
            answer = answer or self.answer(call)
        if self.rate_limit:
            answer.headers |= self.rate_headers(max(left, 0), ends)
        time.sleep(self.latency)
        return answer

    def _count(self, call):
        if not self.rate_limit:
            return math.inf, None
        left, ends = self._windows.get(self.bucket(call), (0, 0))
        if time.time() >= ends:
            left, ends = self.rate_limit[0], time.time() + self.rate_limit[1]
        self._windows[self.bucket(call)] = left - 1, ends
        return left - 1, ends

    def bucket(self, call):
        return call.host

    def page(self, items, cursor, size):
        """Cursors name the last item given, so new items at the top do not shift the pages."""
        numbers = [f"c{item.number}" for item in items]
        start = numbers.index(cursor) + 1 if cursor else 0
        end = start + min(int(size), self.page_size)
        return items[start:end], numbers[end - 1] if end < len(items) else None

    def find(self, matches):
        return next(filter(matches, self.world.accounts.values()), None)

    def search(self, word):
        found = [post for post in self.world.posts if word in post.text and not post.repost_of]
        return sorted(found, key=lambda post: post.time, reverse=True)


def _handler(server):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            url = urlsplit(self.path)
            token = self.headers.get("authorization", "").removeprefix("Bearer ") or None
            sent = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
            call = Call(self.headers["host"], url.path, parse_qs(url.query), token, sent)
            answer = server.respond(call)
            if answer is HANG_UP:
                self.close_connection = True
            else:
                self._send(answer)

        do_POST = do_GET

        def _send(self, answer):
            body = answer.body
            if isinstance(body, dict | list):
                body = gzip.compress(json.dumps(body).encode(), 1)
                answer.headers["content-encoding"] = "gzip"
            whole = isinstance(body, bytes)
            framing = {"content-length": len(body)} if whole else {"connection": "close"}
            self.send_response(answer.status)
            for name, value in (framing | answer.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            for piece in [body] if whole else body:
                self.wfile.write(piece)

        def log_message(self, *_):
            pass

    return Handler


def iso(moment):
    return moment.isoformat().replace("+00:00", "Z")
