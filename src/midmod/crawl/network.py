"""Requests that keep to rate limits, retry, end in time, and carry a token only to its server."""

import asyncio
import math
import random
import time
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import httpx
import msgspec

from midmod.crawl.addresses import Resolver, origin_of, resolve
from midmod.crawl.connections import Connections, NotSent
from midmod.crawl.faults import CrawlStopped, Failed
from midmod.crawl.limits import Limit, Limiter, retry_after
from midmod.version import __version__

MAX_SECONDS = 30.0
MAX_REDIRECTS = 3
MAX_WAIT_SECONDS = 20 * 60
"""Longer than every documented window."""
BACKOFF_SECONDS = 1.0
ATTEMPTS, STRANGER_ATTEMPTS, RATE_LIMITED_ATTEMPTS = 6, 3, 10
FAILURES_IN_A_ROW = 10
"""A server that fails this many requests, retries and all, with no success between is down."""
CONNECTIONS = 64
_HEADERS = {
    "user-agent": f"midmod/{__version__}",
    "accept": "application/json",
}


@dataclass(frozen=True)
class Reply:
    status: int
    body: Any
    """None unless it is JSON."""
    headers: httpx.Headers

    def field(self, name: str) -> str:
        """One part of an error's description."""
        return str(self.body.get(name, ""))[:200] if isinstance(self.body, dict) else ""

    def problem(self) -> str:
        parts = (self.field(name) for name in ("error", "title", "message", "detail"))
        told = ": ".join(filter(None, parts)) if self.body is not None else "not JSON"
        return f"HTTP {self.status} ({told})" if told else f"HTTP {self.status}"


Send = Callable[["Request"], Awaitable[Reply]]


@dataclass(frozen=True)
class Request:
    url: httpx.URL
    limits: tuple[Limit, ...]
    """The rate headers of the response describe the first."""
    token: str | None = field(default=None, repr=False)
    method: str = "GET"
    json: dict[str, str] | None = field(default=None, repr=False)
    around: Callable[["Request", Send], Awaitable[Reply]] | None = None
    """Wraps each attempt, to pay for it."""


class Network(AbstractAsyncContextManager["Network"]):
    """Servers that the user or midmod named are trusted. All others must have public addresses."""

    def __init__(
        self, transport: httpx.AsyncBaseTransport | None = None, resolver: Resolver = resolve
    ) -> None:
        self.trusted: set[str] = set()
        self.stopped: CrawlStopped | None = None
        self.paused_until = 0.0
        """When a wait for a rate limit will end, by ``time.monotonic``."""
        self._connections = Connections(transport, resolver)
        self._limiters: dict[tuple[str, Limit], Limiter] = {}
        self._failures: Counter[str] = Counter()
        self._slots = asyncio.Semaphore(CONNECTIONS)
        self._changed = asyncio.Event()

    async def __aexit__(self, *_: object) -> None:
        await self._connections.close()

    @property
    def requests(self) -> int:
        return self._connections.requests

    def stop(self, reason: CrawlStopped) -> None:
        """Let the requests in flight finish, and raise ``reason`` from all others."""
        self.stopped = self.stopped or reason
        self._announce()

    async def fetch(self, request: Request) -> Reply:
        """A success with a JSON body, or a refusal (4xx) for the caller to interpret."""
        for _ in range(MAX_REDIRECTS + 1):
            reply = await self._retry(request)
            if not 300 <= reply.status < 400:
                return reply
            if request.method != "GET" or "location" not in reply.headers:
                raise Failed(f"{request.url.host} answered {reply.problem()}")
            url = request.url.join(reply.headers["location"])
            if origin_of(url) != origin_of(request.url):
                if origin_of(url) in self.trusted:
                    raise Failed(f"refused a redirect from {request.url.host} to {url.host}")
                request = replace(request, token=None)
            request = replace(request, url=url)
        raise Failed(f"{request.url.host} redirects too often")

    async def _retry(self, request: Request) -> Reply:
        origin = origin_of(request.url)
        trusted = origin in self.trusted
        if not trusted and self._failures[origin] >= FAILURES_IN_A_ROW:
            raise Failed(f"{origin} is down")
        errors = refusals = 0
        while True:
            wait, hopeless = 0.0, False
            try:
                reply = await self._attempt(request, origin)
            except (httpx.HTTPError, OSError, zlib.error) as error:
                problem, hopeless = _describe(error), isinstance(error, NotSent)
                errors += 1
            else:
                if not _is_passing_fault(reply, errors):
                    self._failures[origin] = 0
                    return reply
                problem, wait = f"answered {reply.problem()}", retry_after(reply.headers)
                refusals, errors = refusals + (reply.status == 429), errors + (reply.status != 429)
            if errors >= (ATTEMPTS if trusted else STRANGER_ATTEMPTS):
                break
            if refusals >= RATE_LIMITED_ATTEMPTS or wait > MAX_WAIT_SECONDS:
                hopeless = True
                break
            await self._back_off(errors + refusals)
        self._failures[origin] += 1
        if trusted and (hopeless or self._failures[origin] >= FAILURES_IN_A_ROW):
            raise CrawlStopped(f"{origin} {problem}. Check the address and the connection.")
        raise Failed(f"{origin} {problem}")

    async def _back_off(self, attempt: int) -> None:
        seconds = BACKOFF_SECONDS * 2 ** min(attempt - 1, 6) * random.uniform(0.5, 1)
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            await self._wait(left)

    async def _attempt(self, request: Request, origin: str) -> Reply:
        limiters = [
            self._limiters.setdefault((origin, limit), Limiter(limit)) for limit in request.limits
        ]
        await self._take_turn(limiters, origin)
        headers = httpx.Headers()
        try:
            async with self._slots:
                send = self._send
                reply = await (request.around(request, send) if request.around else send(request))
            headers = reply.headers
            if wait := retry_after(headers):
                limiters[0].pause(wait, time.monotonic())
            return reply
        finally:
            for limiter in limiters:
                limiter.finish(headers if limiter is limiters[0] else {}, time.monotonic())
            self._announce()

    async def _take_turn(self, limiters: list[Limiter], origin: str) -> None:
        while delay := max(limiter.delay(time.monotonic()) for limiter in limiters):
            if MAX_WAIT_SECONDS < delay < math.inf:
                problem = f"{origin} asks for a wait of {delay / 60:,.0f} minutes"
                raise CrawlStopped(f"{problem}.") if origin in self.trusted else Failed(problem)
            if delay < math.inf:
                self.paused_until = time.monotonic() + delay
            await self._wait(min(delay, MAX_WAIT_SECONDS))
        if self.stopped:
            raise self.stopped
        for limiter in limiters:
            limiter.start()

    async def _wait(self, seconds: float) -> None:
        """Sleep until a response arrives, at most this long."""
        if self.stopped:
            raise self.stopped
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def _send(self, request: Request) -> Reply:
        if self.stopped:  # It may have waited for a connection or for money since its turn.
            raise self.stopped
        headers = _HEADERS | ({"authorization": f"Bearer {request.token}"} if request.token else {})
        sent = httpx.Request(request.method, request.url, headers=headers, json=request.json)
        async with asyncio.timeout(MAX_SECONDS):
            response, content = await self._connections.exchange(
                sent, trusted=origin_of(sent.url) in self.trusted
            )
        # A server that echoes a secret must not get it into a message or the study.
        for hidden in (request.token, (request.json or {}).get("password")):
            if hidden and (len(hidden) >= 16 or response.is_error):
                content = content.replace(hidden.encode(), b"[secret]")
        try:
            body = msgspec.json.decode(content)
        except (ValueError, RecursionError, msgspec.DecodeError):
            body = None
        return Reply(response.status_code, body, response.headers)


def _is_passing_fault(reply: Reply, earlier_errors: int) -> bool:
    if reply.status in (408, 429) or reply.status >= 500:
        return True
    if reply.body is not None or 300 <= reply.status < 400:
        return False
    # A refusal that is not JSON comes from a proxy, which may relent. If not, it is the answer.
    return reply.status < 300 or earlier_errors < STRANGER_ATTEMPTS - 1


def _describe(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"took more than {MAX_SECONDS:g} s"
    if isinstance(error, OSError):
        return f"cannot be reached ({error})"
    return f"broke off ({type(error).__name__})"
