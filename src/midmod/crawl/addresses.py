"""Where requests and tokens may go."""

import asyncio
import os
import re
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from midmod.crawl.faults import Failed
from midmod.errors import InputError

Resolver = Callable[[str], Awaitable[list[str]]]

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


def origin_of(url: str | httpx.URL) -> str:
    url = httpx.URL(url)
    return f"{url.scheme}://{url.netloc.decode()}"


def server_origin(address: str, given_as: str) -> str:
    """The origin of a server that the user named, with or without a scheme or a path."""
    address = address.strip()
    try:
        url = httpx.URL(address if "://" in address else f"https://{address}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if (
        url.scheme not in ("http", "https")
        or not re.fullmatch(rb"[\w.:-]+", url.raw_host)
        or not 0 < (url.port or 1) < 2**16
        or url.userinfo
    ):
        # The address is not repeated, since it may hold a password.
        raise InputError(
            f"{given_as} must be an address like https://example.org, without a name or password."
        )
    return origin_of(url)


def is_loopback(origin: str) -> bool:
    host = httpx.URL(origin).host
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def secret(variable: str) -> str | None:
    """A token or password from the environment."""
    value = os.environ.get(variable, "").strip()
    if value and not re.fullmatch(r"[!-~]+", value):
        raise InputError(f"{variable} has spaces or unusual characters. Set it to the bare token.")
    return value or None


def home_of_secret(variable: str, server: str, default: str | None) -> str:
    """The one origin that gets a secret: the one that ``variable`` names, else the platform's.

    ``--server`` alone never sends a secret to another machine.
    """
    if named := os.environ.get(variable, "").strip():
        home = server_origin(named, variable)
    elif is_loopback(server):
        home = server
    elif default:
        home = default
    else:
        raise InputError(f"Set {variable} to the server that issued the token. No other gets it.")
    if home.startswith("http:") and not is_loopback(home):
        raise InputError(f"{variable} must start with https://, or the token travels unencrypted.")
    return home


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


async def public_address(url: httpx.URL, resolver: Resolver) -> str:
    """The address at which to reach a URL that came from a response, if all of them are public.

    The caller connects to this very address, so that a second look-up cannot answer otherwise.
    """
    if url.scheme != "https" or url.userinfo or url.port or not url.host:
        raise Failed("refused an address that is not plain https")
    try:
        addresses = [ip_address(url.host)]
    except ValueError:
        addresses = [ip_address(found) for found in await resolver(url.raw_host.decode())]
    if not addresses or not all(map(_is_public, addresses)):
        raise Failed(f"refused {url.host}, whose address is private")
    return str(min(addresses, key=lambda address: address.version))


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return _is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST or address.sixtofour or address.teredo:
            return False
    return address.is_global and not address.is_multicast
