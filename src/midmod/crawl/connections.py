"""One request and its response, bounded in size and in where it may go."""

import ssl
import zlib
from collections import defaultdict
from contextlib import aclosing
from functools import cached_property

import httpx

from midmod.crawl.addresses import Resolver, origin_of, public_address
from midmod.crawl.faults import Failed

MAX_BYTES = 16 << 20
_CONNECT_SECONDS = 10


class NotSent(OSError):
    """No connection was made, so the server saw nothing."""


class Connections:
    def __init__(self, transport: httpx.AsyncBaseTransport | None, resolver: Resolver) -> None:
        self.requests = 0
        self._transport, self._resolver = transport, resolver
        # One client for each connection: a shared pool polls all of its sockets at every request.
        self._idle: defaultdict[str, list[httpx.AsyncClient]] = defaultdict(list)

    async def close(self) -> None:
        for clients in self._idle.values():
            for client in clients:
                await client.aclose()

    async def exchange(
        self, request: httpx.Request, *, trusted: bool
    ) -> tuple[httpx.Response, bytes]:
        if trusted:
            idle = self._idle[origin_of(request.url)]
            client = idle.pop() if idle else self._client(proxies=True)
            try:
                return await self._send(client, request)
            finally:
                idle.append(client)
        # A stranger's request is pinned to its checked address, and the certificate is still
        # checked against its name. Its connection is not kept: there may be thousands of them.
        request.extensions["sni_hostname"] = request.url.raw_host.decode()
        request.url = request.url.copy_with(host=await public_address(request.url, self._resolver))
        async with aclosing(self._client(proxies=False)) as client:
            return await self._send(client, request)

    async def _send(
        self, client: httpx.AsyncClient, request: httpx.Request
    ) -> tuple[httpx.Response, bytes]:
        self.requests += 1
        request.headers["accept-encoding"] = "gzip"
        host = request.headers["host"]
        try:
            response = await client.send(request, stream=True)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise NotSent(str(error) or "no answer") from None
        except httpx.InvalidURL:
            raise Failed(f"{host} redirects to a malformed address") from None
        async with aclosing(response):
            return response, await _read(response, host)

    def _client(self, *, proxies: bool) -> httpx.AsyncClient:
        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
        return httpx.AsyncClient(
            transport=self._transport, verify=self._tls, trust_env=proxies, timeout=timeout
        )

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()


async def _read(response: httpx.Response, host: str) -> bytes:
    """The content, unpacked here because httpx sets no bound on how far it expands."""
    gzip = response.headers.get("content-encoding", "").lower() == "gzip"
    unpacker = zlib.decompressobj(wbits=31)
    content = bytearray()
    async for chunk in response.aiter_raw():
        content += unpacker.decompress(chunk, MAX_BYTES + 1 - len(content)) if gzip else chunk
        if max(len(content), response.num_bytes_downloaded) > MAX_BYTES:
            raise Failed(f"{host} sent more than {MAX_BYTES >> 20} MB")
    return bytes(content)
