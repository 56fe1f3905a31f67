"""Who may ask: by the name they call the server, the web page they come from, and their key."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from http import HTTPStatus
from ipaddress import ip_address
from secrets import compare_digest

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from .errors import ApiError


@dataclass(frozen=True)
class Access:
    """`hosts` are the server's names besides localhost. `origins` are the web pages that may call it."""

    hosts: Collection[str] = ()
    origins: Collection[str] = ()
    key: str = field(default="", repr=False)
    has_pages: bool = False  # The server's own pages may call it too.

    def guard(self, app: ASGIApp, closed: re.Pattern[str] | None = None) -> ASGIApp:
        """Wrap an application so that it gets only the requests that are allowed, and none for the `closed` paths."""

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            refusal = self._refusal(Request(scope), closed) if scope["type"] == "http" else None
            await (refusal.response() if refusal else app)(scope, receive, send)

        return guarded

    def _refusal(self, request: Request, closed: re.Pattern[str] | None) -> ApiError | None:
        host = re.sub(r":\d*$", "", request.headers.get("host", "")).strip("[]").lower()
        # A stranger's page can point its own name at this machine. It cannot do that with an address.
        if host not in ("localhost", *self.hosts) and not _is_address(host):
            message = "The Host header does not name this server. Start it with --allow_host to add a name."
            return ApiError(HTTPStatus.BAD_REQUEST, message, "host_not_allowed")
        origin = request.headers.get("origin")
        if not (origin is None or origin in self.origins or (self.has_pages and self._is_own(origin, request))):
            advice = "" if self.has_pages else " Start it with --allow_origin to let them."
            message = f"Pages of this origin may not call the server.{advice}"
            return ApiError(HTTPStatus.FORBIDDEN, message, "origin_not_allowed")
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        has_key = scheme.lower() == "bearer" and compare_digest(given.strip().encode(), self.key.encode())
        if self.key and not has_key and request.scope["path"] != "/health":
            message = 'The API key is missing or wrong. Send it as "Authorization: Bearer KEY".'
            return ApiError(HTTPStatus.UNAUTHORIZED, message, "invalid_api_key", headers={"WWW-Authenticate": "Bearer"})
        if closed and closed.match(request.scope["path"]):
            return ApiError(HTTPStatus.NOT_FOUND, "The page has no such route.")
        return None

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
