"""Serves the dashboard and the API's reference. They hold no data, and need no token."""

import gzip
import zlib
from functools import cache
from pathlib import PurePosixPath
from string import Template

from fastapi import APIRouter, Request, Response

from psoengine.errors import NotFoundError
from psoengine_api.dashboard.assets import STATIC, STYLES, assets, map_style_stand_ins, policy

router = APIRouter(include_in_schema=False)
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": policy("'self'", "'self'") + "; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # kept, but checked by its ETag, so that an upgrade shows at once
    "Vary": "Accept-Encoding",
}
_OTHER_PAGES = ("vendor/", "reference.js", "report.js")


@router.get("/")
def dashboard(request: Request) -> Response:
    return _send("index.html", request)


@router.get("/docs")
def reference(request: Request) -> Response:
    return _send("reference.html", request)


@router.get("/static/{name:path}")
def asset(name: str, request: Request) -> Response:
    if name not in assets():
        raise NotFoundError("the dashboard has no such file")
    return _send(name, request)


def _send(name: str, request: Request) -> Response:
    packed, tag = _packed(name)
    headers = _HEADERS | {"ETag": tag}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    media_type = _TYPES[PurePosixPath(name).suffix]
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(packed, headers=headers | {"Content-Encoding": "gzip"}, media_type=media_type)
    return Response(gzip.decompress(packed), headers=headers, media_type=media_type)


@cache
def _packed(name: str) -> tuple[bytes, str]:
    content = _page(name).encode() if name.endswith(".html") else assets()[name].read_bytes()
    return gzip.compress(content, 4), f'W/"{zlib.crc32(content):x}-{len(content):x}"'


def _page(name: str) -> str:
    # Named up front, the modules load at once instead of one import after another.
    modules = [each for each in assets() if each.endswith(".js") and not each.startswith(_OTHER_PAGES)]
    links = [f'<link rel="stylesheet" href="static/{each}">' for each in STYLES]
    links += [f'<link rel="modulepreload" href="static/{each}">' for each in modules]
    template = Template((STATIC / name).read_text(encoding="utf-8"))
    return template.substitute(links="\n".join([*links, map_style_stand_ins()]))
