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

    async def check_caller(self, request: Request) -> None:
        host = re.sub(r":\d*$", "", request.headers.get("host", "")).strip("[]").lower()
        # A stranger's page can point its own name at this machine. It cannot do that with an address.
        if host not in ("localhost", *self.hosts) and not _is_address(host):
            message = "The Host header does not name this server. Start it with --allow_host to add a name."
            raise ApiError(HTTPStatus.BAD_REQUEST, message, "host_not_allowed")
        if (origin := request.headers.get("origin")) is not None and origin not in self.origins:
            message = "Pages of this origin may not call the server. Start it with --allow_origin to let them."
            raise ApiError(HTTPStatus.FORBIDDEN, message, "origin_not_allowed")

    async def check_key(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self.key and not (scheme.lower() == "bearer" and compare_digest(given.strip().encode(), self.key.encode())):
            message = 'The API key is missing or wrong. Send it as "Authorization: Bearer KEY".'
            raise ApiError(HTTPStatus.UNAUTHORIZED, message, "invalid_api_key", headers={"WWW-Authenticate": "Bearer"})


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
