"""The JSON inside a PNG or a CHARX. Nothing is unpacked to disk, and nothing past a limit."""

import base64
import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from omnia.errors import OmniaError, brief

_PNG = b"\x89PNG\r\n\x1a\n"
_ZIP = b"PK\x03\x04"
# The first that is there wins. The last is NovelAI's, for a lorebook.
_CHUNKS = ("ccv3", "chara", "naidata")
_CARD = "card.json"
_MOST_MEGABYTES = 32
_MOST_UNPACKED = _MOST_MEGABYTES * 2**20


class Packed(NamedTuple):
    json: bytes
    # How messages call it.
    shown: str
    # The files and folders beside it, which are not read.
    beside: list[str]


def unpacked(raw: bytes, file: str) -> Packed:
    if raw.startswith(_PNG):
        return _from_png(raw, file)
    # A CHARX may be appended to a JPEG.
    if raw.startswith(_ZIP) or zipfile.is_zipfile(io.BytesIO(raw)):
        return _from_charx(raw, file)
    return Packed(raw, file, [])


def _within_limit(data: bytes, shown: str) -> bytes:
    if len(data) > _MOST_UNPACKED:
        problem = f"this unpacks to more than {_MOST_MEGABYTES} MB. Export the card as JSON."
        raise OmniaError("too-large", f"{shown}: {problem}")
    return data


def _from_charx(raw: bytes, file: str) -> Packed:
    shown = f"{file} ({_CARD})"
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            names = archive.namelist()
            cards = [each for each in archive.infolist() if each.filename.lower().removeprefix("./") == _CARD]
            if len(cards) != 1:
                elsewhere = [name for name in names if name.lower().endswith(_CARD)]
                found = f"has {', '.join(map(brief, elsewhere[:3]))}" if elsewhere else "has none"
                problem = f"a CHARX has one {_CARD}, outside any folder, and this zip {found}. Export the card again."
                raise OmniaError("invalid", f"{file}: {problem}")
            # zipfile unpacks the other methods whole, however little is asked for.
            if cards[0].flag_bits & 1 or cards[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                problem = "this is encrypted, or packed by another method than Deflate. Unzip it, and import that."
                raise OmniaError("invalid", f"{shown}: {problem}")
            with archive.open(cards[0]) as card:
                data = _within_limit(card.read(_MOST_UNPACKED + 1), shown)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError):
        raise OmniaError("invalid", f"{file}: this zip is damaged or cut short. Download or export it again.") from None
    return Packed(data, shown, sorted({brief(name.partition("/")[0]) for name in names if name != cards[0].filename}))


def _from_png(png: bytes, file: str) -> Packed:
    chunks = {name.lower(): (kind, body) for kind, name, body in _text_chunks(png, file)}
    name = next((name for name in _CHUNKS if name.encode() in chunks), None)
    if name is None:
        remedy = "Export the card again: editing or uploading a picture often strips it."
        raise OmniaError("invalid", f"{file}: this picture has no card (no text chunk named chara or ccv3). {remedy}")
    shown = f"{file} ({name} chunk)"
    try:
        text = _text(*chunks[name.encode()], shown).strip()
    except (zlib.error, ValueError):
        raise OmniaError("invalid", f"{file}: its {name} chunk is damaged. Export the card again.") from None
    if text.startswith(b"{"):
        return Packed(text, shown, [])
    encoded = b"".join(text.split()).rstrip(b"=")
    try:
        return Packed(base64.b64decode(encoded + b"=" * (-len(encoded) % 4), b"-_", validate=True), shown, [])
    except ValueError:
        raise OmniaError("invalid", f"{file}: its {name} chunk is not base64. Export the card again.") from None


def _text(kind: bytes, body: bytes, shown: str) -> bytes:
    """zTXt has a method before its text. iTXt has a flag, a method, a language and a translated name."""
    if kind == b"tEXt":
        return body
    if kind == b"iTXt":
        _, _, text = body[2:].split(b"\0", 2)
        if not body[0]:
            return text
    else:
        text = body[1:]
    inflater = zlib.decompressobj()
    text = _within_limit(inflater.decompress(text, _MOST_UNPACKED + 1), shown)
    if not inflater.eof:
        raise zlib.error
    return text


def _text_chunks(png: bytes, file: str) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Each one's kind, its name and the rest."""
    start = len(_PNG)
    while start + 12 <= len(png):
        length, kind = struct.unpack_from(">I4s", png, start)
        if kind == b"IEND":
            return
        if kind in (b"tEXt", b"zTXt", b"iTXt"):
            name, _, body = png[start + 8 : start + 8 + length].partition(b"\0")
            yield kind, name, body
        start += length + 12
    # The chunk that was lost may be the one that wins.
    raise OmniaError("invalid", f"{file}: this PNG is cut short, at byte {len(png)}. Download or export it again.")
