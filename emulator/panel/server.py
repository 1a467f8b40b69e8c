"""The panel's addresses, and serving them on loopback."""

import json
import socket
from importlib import resources
from types import FrameType

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from emulator.errors import InputError, printable
from emulator.panel.actions import ACTIONS
from emulator.panel.desk import Desk
from emulator.panel.guards import OwnPageOnly, body_of
from emulator.program.fields import Section
from emulator.program.reading import validated

LOOPBACK, USUAL_PORT = "127.0.0.1", 1958
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def application(desk: Desk) -> Starlette:
    # Read now, so that no request ever leads to a path.
    files = {
        file.name: Response(file.read_bytes(), media_type=_TYPES[ending])
        for file in (resources.files("emulator.panel") / "static").iterdir()
        if (ending := file.name.rpartition(".")[2]) in _TYPES
    }
    downloads = {"program": desk.program_file, "run": desk.run_file}

    async def static(request: Request) -> Response:
        if not (file := files.get(request.path_params.get("name", "index.html"))):
            raise HTTPException(404)
        return Response(file.body, media_type=file.media_type)

    def download(request: Request) -> Response:
        if not (maker := downloads.get(request.path_params["name"])):
            raise HTTPException(404)
        name, data = maker()
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(data, headers=headers, media_type="application/octet-stream")

    async def act(request: Request) -> Response:
        name, edition = request.path_params["name"], request.query_params.get("edition")
        if name not in (*ACTIONS, "picture"):
            raise HTTPException(404)
        body = await body_of(request)
        return await run_in_threadpool(lambda: JSONResponse(desk.act(_action(name, body), edition)))

    async def progress(_: Request) -> Response:
        known = desk.watch.progress
        return JSONResponse({"share": known and known.frames / max(1, known.most_frames)})

    async def halt(_: Request) -> Response:
        desk.watch.halt.set()
        return JSONResponse({})

    return Starlette(
        routes=[
            Route("/", static),
            Route("/{name}", static),
            Route("/download/{name}", download),
            Route("/lesson/progress", progress),
            Route("/lesson/halt", halt, methods=["POST"]),
            Route("/do/{name}", act, methods=["POST"]),
        ],
        middleware=[Middleware(OwnPageOnly)],
        exception_handlers=dict.fromkeys((InputError, MemoryError, HTTPException), _refuse),
    )


def _action(name: str, body: bytes) -> Section | bytes:
    if name == "picture":
        return body
    try:
        tree = json.loads(body or "{}")
    except (ValueError, RecursionError):
        tree = None
    if not isinstance(tree, dict):
        raise InputError(f"{name}: expected a JSON object")
    return validated(name, ACTIONS[name], tree)


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    text = "out of memory: use a smaller machine" if isinstance(error, MemoryError) else error
    return JSONResponse({"error": printable(text)}, 400)


class Server(uvicorn.Server):
    """It listens from the moment that it is made. With no port: the usual one, or any if taken."""

    def __init__(self, desk: Desk, port: int | None = None) -> None:
        try:
            self.listener = socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
        except OSError as error:
            if port is not None:
                reason = str(error.strerror).partition(" (")[0]
                raise InputError(f"cannot listen on port {port}: {reason}") from None
            self.listener = socket.create_server((LOOPBACK, 0))
        # Connections inherit it. Without it a reply's body waits 40 ms behind its headers.
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.desk, self.url = desk, f"http://{LOOPBACK}:{self.listener.getsockname()[1]}/"
        super().__init__(
            uvicorn.Config(
                application(desk),
                log_config=None,
                log_level="error",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                server_header=False,
            )
        )

    def serve_until_stopped(self) -> None:
        """By Ctrl-C, which is raised again afterwards, or by setting `should_exit`."""
        with self.listener:
            self.run([self.listener])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.desk.watch.halt.set()
        super().handle_exit(sig, frame)
