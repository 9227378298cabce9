"""What the lab serves at each address. The first page waits for nothing that only the others need."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from threading import Lock, Thread
from typing import Any

import marimo
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from skinlab.views.lab import Notebook, notebooks
from skinlab.views.plain_page import MARIMO_FILES, PlainPage

# What most pages import, and would otherwise keep their first reader waiting for.
_SLOW_IMPORTS = ("altair", "scipy.stats")
_TIME_TO_PAINT = 0.2  # seconds
_ICONS = (".ico", ".png", ".json")  # and the list of them


def site() -> Starlette:
    """Start at the root, each other notebook under its name, and marimo's files once for them all."""
    first, *others = notebooks()
    start = PlainPage(first)
    live = [_LivePage(notebook) for notebook in others]

    async def start_page(_: Request) -> Response:
        return StreamingResponse(start.parts(), media_type="text/html", headers={"Cache-Control": "no-store"})

    def prepare() -> None:
        """While the browser starts, and then while Start is read."""
        start.prepare()
        time.sleep(_TIME_TO_PAINT)
        live[0].app()
        for module in _SLOW_IMPORTS:
            import_module(module)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        Thread(target=prepare, daemon=True).start()
        yield
        for page in live:
            await page.close()

    routes = [
        Route("/", start_page),
        *(Mount(page.notebook.address, page) for page in live),
        Mount("/assets", _Assets(directory=MARIMO_FILES / "assets", follow_symlink=True)),
        *(Route(f"/{file.name}", FileResponse(file)) for file in MARIMO_FILES.iterdir() if file.suffix in _ICONS),
    ]
    return Starlette(routes=routes, lifespan=lifespan)


class _Assets(StaticFiles):
    """marimo's scripts and styles. marimo itself would compress them, which takes longer than sending them does."""

    def file_response(self, *args: Any, **options: Any) -> Response:
        response = super().file_response(*args, **options)
        response.headers["Cache-Control"] = "max-age=31536000, immutable"  # a name holds the hash of its content
        return response


class _LivePage:
    """A notebook under marimo, set up on its first visit."""

    def __init__(self, notebook: Notebook) -> None:
        self.notebook = notebook
        self._lock = Lock()
        self._app: ASGIApp | None = None
        self._sessions: Any = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app or await run_in_threadpool(self.app)
        await app(scope, receive, send)

    def app(self) -> ASGIApp:
        with self._lock:
            if self._app is None:
                builder = marimo.create_asgi_app(quiet=True, skew_protection=True, asset_url="")
                self._app = builder.with_app(path="", root=str(self.notebook.file), middleware=[self._adopt]).build()
            return self._app

    async def close(self) -> None:
        """An open notebook's thread would keep the process alive."""
        if self._sessions:
            await self._sessions.shutdown()

    def _adopt(self, app: Any) -> Any:
        """marimo's CORS and WebSocket checks come set to admit every site, which could then write to the study."""
        for middleware in app.user_middleware:
            if "allow_origins" in middleware.kwargs:
                middleware.kwargs["allow_origins"] = ()
        self._sessions = app.state.session_manager
        return app
