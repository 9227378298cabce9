"""Which notebooks there are, and the three ways to open them on loopback: as one app, in marimo, or in Jupyter."""

import ast
import shutil
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from skinlab.bundled import NOTEBOOKS, REPORTS
from skinlab.errors import SkinlabError
from skinlab.study.folder import Study

HOST = "127.0.0.1"
STUDY_VARIABLE = "SKINLAB_STUDY"
# The pages load nothing from elsewhere, whatever a study's text holds, and no other site may frame them.
POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"


@dataclass(frozen=True)
class Notebook:
    """A file such as 04_ceiling.py. Its docstring is the question that it answers, then a summary."""

    file: Path
    name: str
    question: str
    summary: str

    @property
    def address(self) -> str:
        """Where the app serves it."""
        return "/" if self.name == "start" else f"/{self.name}/"


@cache
def notebooks(folder: Path = NOTEBOOKS) -> tuple[Notebook, ...]:
    """The notebooks of a folder, in reading order."""
    found = []
    for file in sorted(folder.glob("[0-9][0-9]_*.py")):
        question, _, summary = (ast.get_docstring(ast.parse(file.read_bytes())) or "").partition("\n")
        found.append(Notebook(file, file.stem[3:], question, " ".join(summary.split())))
    return tuple(found)


def listen(port: int) -> socket.socket:
    """A socket on loopback; port 0 takes any that is free. Requests wait on it until the app is served."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise SkinlabError(f"Port {port} cannot be used ({error.strerror}). Give another with --port.") from None


def serve(listener: socket.socket) -> None:
    """Serve every notebook until interrupted. They open the study that the environment names."""
    import uvicorn

    policy = [("Content-Security-Policy", POLICY)]
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(_app(), log_level="warning", headers=policy)).run([listener])


def _app() -> Any:
    import marimo
    from starlette.applications import Starlette
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    mounted = []

    def own_origin_only(app: Any) -> Any:
        """marimo's CORS and WebSocket checks come set to admit every site, which could then write to the study."""
        for middleware in app.user_middleware:
            if "allow_origins" in middleware.kwargs:
                middleware.kwargs["allow_origins"] = ()
        mounted.append(app)
        return app

    @asynccontextmanager
    async def closing(_: Starlette) -> AsyncIterator[None]:
        """An open notebook's thread would keep the process alive."""
        yield
        for app in mounted:
            await app.state.session_manager.shutdown()

    # With one address for its scripts, the browser fetches them once and not for each notebook.
    builder = marimo.create_asgi_app(quiet=True, skew_protection=True, asset_url="")
    for notebook in notebooks():
        builder.with_app(path=notebook.address.rstrip("/"), root=str(notebook.file), middleware=[own_origin_only])
    whole = Starlette(lifespan=closing)
    whole.mount("/", builder.build())
    return TrustedHostMiddleware(whole, allowed_hosts=[HOST, "localhost"])


def open_editor(study: Study, *, port: int, headless: bool) -> None:
    """Run marimo's editor on the study's own copies of the notebooks. It prints an address with a token."""
    from marimo._cli.cli import main

    folder = _own_copies(study, "notebooks", [*(notebook.file for notebook in notebooks()), NOTEBOOKS / "lab.css"])
    options = ["--host", HOST, "--token", "--skip-update-check", "--no-sandbox"]
    main(["edit", str(folder), *options, *["--port", str(port)] * bool(port), *["--headless"] * headless])


def open_jupyter(study: Study, *, port: int, headless: bool) -> None:
    """Run JupyterLab in the study's folder, with its calls for news and updates off. It too prints a token."""
    from jupyterlab.labapp import LabApp

    options = [
        f"--ServerApp.root_dir={_own_copies(study, '.', [REPORTS / 'report.ipynb'])}",
        f"--ip={HOST}",
        "--allow-root",
        "--LabApp.default_url=/lab/tree/report.ipynb",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    options += [*[f"--port={port}"] * bool(port), *["--no-browser"] * headless]
    LabApp.launch_instance(options)  # type: ignore[no-untyped-call]


def _own_copies(study: Study, folder: str, files: Iterable[Path]) -> Path:
    """Copy into the study the files that it lacks. Those it has may hold the user's work, and stay."""
    target = study.path / folder
    with study.writing():
        target.mkdir(exist_ok=True)
        for file in files:
            if not (target / file.name).exists():
                shutil.copyfile(file, target / file.name)
    return target
