"""MIME types from file names, the same on every machine."""

from pathlib import PurePath

_SUFFIXES = {
    "application/json": "json",
    "application/pdf": "pdf",
    "application/sql": "sql",
    "application/toml": "toml",
    "application/xml": "xml",
    "application/yaml": "yaml yml",
    "application/zip": "zip",
    "audio/aac": "aac",
    "audio/flac": "flac",
    "audio/mp4": "m4a",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg opus",
    "audio/wav": "wav",
    "image/avif": "avif",
    "image/bmp": "bmp",
    "image/gif": "gif",
    "image/jpeg": "jpg jpeg",
    "image/png": "png",
    "image/svg+xml": "svg",
    "image/tiff": "tif tiff",
    "image/webp": "webp",
    "text/css": "css",
    "text/csv": "csv",
    "text/html": "html htm",
    "text/javascript": "js mjs",
    "text/markdown": "md markdown",
    "text/plain": "txt log",
    "text/x-python": "py",
    "text/x-rst": "rst",
}
# The standard library's table differs between Python versions and between systems.
_TYPES = {f".{s}": kind for kind, names in _SUFFIXES.items() for s in names.split()}


def guess_mime_type(file: PurePath) -> str | None:
    return _TYPES.get(file.suffix.lower())


def as_text(data: bytes, mime_type: str | None) -> str | None:
    """The content as text, or `None` if it is binary."""
    kind = mime_type or ""
    if kind.startswith(("image/", "audio/", "video/")) and kind != "image/svg+xml":
        return None
    if kind in ("application/pdf", "application/octet-stream") or b"\0" in data:
        return None
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
