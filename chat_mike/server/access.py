"""Who may ask: by the name they call the server, the web page they come from, and their key."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from http import HTTPStatus
from ipaddress import ip_address
from secrets import compare_digest

from fastapi import Request

from .errors import ApiError


@dataclass(frozen=True)
class Access:
    """`hosts` are the server's names besides localhost. `origins` are the web pages that may call it."""

    hosts: Collection[str] = ()
    origins: Collection[str] = ()
    key: str | None = field(default=None, repr=False)
    has_pages: bool = False  # The server's own pages may call it too.

    async def check_caller(self, request: Request) -> None:
        host = re.sub(r":\d*$", "", request.headers.get("host", "")).strip("[]").lower()
        # A stranger's page can point its own name at this machine. It cannot do that with an address.
        if host not in ("localhost", *self.hosts) and not _is_address(host):
            message = "The Host header does not name this server. Start it with --allow_host to add a name."
            raise ApiError(HTTPStatus.BAD_REQUEST, message, "host_not_allowed")
        origin = request.headers.get("origin")
        if origin is None or origin in self.origins or (self.has_pages and self._is_own(origin, request)):
            return
        advice = "" if self.has_pages else " Start it with --allow_origin to let them."
        message = f"Pages of this origin may not call the server.{advice}"
        raise ApiError(HTTPStatus.FORBIDDEN, message, "origin_not_allowed")

    async def check_key(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self.key and not (scheme.lower() == "bearer" and compare_digest(given.strip().encode(), self.key.encode())):
            message = 'The API key is missing or wrong. Send it as "Authorization: Bearer KEY".'
            raise ApiError(HTTPStatus.UNAUTHORIZED, message, "invalid_api_key", headers={"WWW-Authenticate": "Bearer"})

    def _is_own(self, origin: str, request: Request) -> bool:
        """A reverse proxy may put its own Host in place of the name that the browser used."""
        site = origin.partition("://")[2]
        return site == request.headers.get("host") or (site in self.hosts and not _is_address(site))


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
