"""Only this computer's own page may drive the panel, and that page may load nothing else."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 16 * 2**20
# Any port, so that a tunnel may use another. A name that only resolves here is someone else's.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; object-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _refusal(headers: Headers, path: str) -> str | None:
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return "the panel answers only to 127.0.0.1 and localhost"
    is_foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    # A link from elsewhere may open the page. Browsers send no Origin with a GET, but say this.
    is_fetched = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
    return "the panel answers only to its own page" if is_foreign or is_fetched else None


class OwnPageOnly:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(Headers(scope=scope), scope["path"])
        app = JSONResponse({"error": refusal}, 403) if refusal else self.app
        await app(scope, receive, with_headers)


async def body_of(request: Request) -> bytes:
    """Refused by its stated length, or as soon as more than the limit has come."""
    body, chunks = bytearray(), request.stream()
    size = int(request.headers.get("content-length", 0))
    while size <= MAX_UPLOAD_BYTES:
        if (chunk := await anext(chunks, None)) is None:
            return bytes(body)
        body += chunk
        size = len(body)
    raise HTTPException(413, f"an upload may be up to {MAX_UPLOAD_BYTES // 2**20} MiB")
