"""Starting the app, and the checks that every request passes first."""

import socket
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ogive.app.shell import application
from ogive.app.visit import MOST_UPLOAD_BYTES
from ogive.errors import InputError

_TOO_LONG = MOST_UPLOAD_BYTES + 1


@dataclass(frozen=True)
class Guarded:
    app: ASGIApp
    loopback: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        headers = Headers(scope=scope)
        if not self._from_its_own_page(headers):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            return await PlainTextResponse("This app answers only its own pages.", 403)(scope, receive, send)
        if scope.get("method") == "POST" and int(headers.get("content-length", _TOO_LONG)) >= _TOO_LONG:
            while (await receive()).get("more_body"):  # a browser shows no reply until it has sent everything
                pass
            refusal = PlainTextResponse(f"The file is over {MOST_UPLOAD_BYTES // 10**6} MB.", 413)
            return await refusal(scope, receive, send)
        return await self.app(scope, receive, send)

    def _from_its_own_page(self, headers: Headers) -> bool:
        """Any web page that the user has open could otherwise reach a server on their machine, and read its data."""
        host, origin = headers.get("host", ""), headers.get("origin")
        if self.loopback and not _is_loopback(host.rsplit(":", 1)[0].strip("[]")):
            return False
        return origin is None or urlsplit(origin).netloc in (host, headers.get("x-forwarded-host"))


def serve(file: Path | None, host: str, port: int, *, browser: bool, tell: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    tell(f"Ogive is at {address} (Ctrl-C stops it).")
    if not _is_loopback(host):
        exposed = f", and see {file.name}" if file else ""
        tell(f"Anyone who can reach that address can use it{exposed}. It has no login.")
    if browser:
        webbrowser.open(address)
    app = Guarded(application(file), _is_loopback(host))
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
