"""The notebooks as one app on loopback, which answers only those who have its token."""

import asyncio
import secrets
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from markupsafe import Markup
from starlette.datastructures import MutableHeaders
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from skinlab.errors import SkinlabError
from skinlab.views.lab import HOST

# The pages load nothing from elsewhere, whatever a study's text holds, and no other site may frame them.
POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
_NO_TOKEN = "Open the whole address that `skinlab lab` printed, with its token."


class Server:
    """A socket on loopback, and the token that admits a browser. Requests wait until `serve` is called."""

    def __init__(self, port: int) -> None:
        try:
            self._listener = socket.create_server((HOST, port))
        except OSError as error:
            raise SkinlabError(f"Port {port} cannot be used ({error.strerror}). Give another with --port.") from None
        # Without this, every second part of a reply waits 40 ms for the browser to acknowledge the first.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port = self._listener.getsockname()[1]
        self._token = secrets.token_urlsafe(24)

    @property
    def address(self) -> str:
        """What to open. One visit admits the browser to every page."""
        return f"http://{HOST}:{self._port}/?token={self._token}"

    @contextmanager
    def doorway(self) -> Iterator[Path]:
        """A private page that leads to the app. Other accounts could read a token on the browser's command line."""
        with tempfile.TemporaryDirectory(prefix="skinlab-") as folder:
            page = Path(folder, "open.html")
            page.write_text(Markup('<meta http-equiv="refresh" content="0;url={}">').format(self.address))
            yield page

    def serve(self) -> None:
        """Serve every notebook until interrupted. They open the study that the environment names."""
        import uvicorn

        from skinlab.views.site import site

        # Cookies are shared among a host's ports, so two labs need two names.
        app = _TokenRequired(site(), self._token, cookie=f"skinlab-{self._port}")
        guarded = TrustedHostMiddleware(app, allowed_hosts=[HOST, "localhost"])
        headers = [("Content-Security-Policy", POLICY)]
        config = uvicorn.Config(guarded, log_level="warning", headers=headers, ws_per_message_deflate=False)
        # marimo needs this kind of loop, which is not the default on Windows.
        with suppress(KeyboardInterrupt), asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(uvicorn.Server(config).serve([self._listener]))


class _TokenRequired:
    """Admits a request that has the token in its address, and then the same browser by a cookie."""

    def __init__(self, app: ASGIApp, token: str, cookie: str) -> None:
        self.app = app
        self.token = token
        self.cookie = cookie

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{self.cookie}={self.token}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        request = HTTPConnection(scope)
        if self._matches(request.cookies.get(self.cookie, "")):
            await self.app(scope, receive, send)
        elif self._matches(request.query_params.get("token", "")):
            await self.app(scope, receive, send_with_cookie)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(_NO_TOKEN, status_code=401)(scope, receive, send)

    def _matches(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), self.token.encode())
