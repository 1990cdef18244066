"""Reading a DMARC aggregate report. Anyone can mail one, so time and memory are bounded."""

import io
import re
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass, field
from xml.parsers import expat

from notion_fleet.base.errors import InvalidRequest, TooLarge
from notion_fleet.base.text import clip, one_line, quoted

MAX_UNPACKED_BYTES = 10 * 1024 * 1024

_DEEPEST = 20
_MOST_ELEMENTS = 400_000
_CHUNK_BYTES = 64 * 1024
_LONGEST_TAG_BYTES = 4 * _CHUNK_BYTES
_LONGEST_TEXT = 255
_MOST_REPAIRS = 10_000

_DAMAGED = "\ufffd"
# These are a control character, an & that starts no standard entity, and a < that starts no tag.
_ILLEGAL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&(?!(?:amp|lt|gt|quot|apos);)"
    r"|<(?![!?]|/?[A-Za-z_][\w:.-]*+(?:\s[^<>]*+)?/?>|[^<>]*+\Z)"
)

_ABOUT = {
    ("report_metadata", "org_name"),
    ("report_metadata", "email"),
    ("report_metadata", "report_id"),
    ("policy_published", "domain"),
}
# auth_results is left out, since it can pass for a domain that is not aligned.
_OF_A_RECORD = {
    ("row", "source_ip"),
    ("row", "count"),
    ("policy_evaluated", "dkim"),
    ("policy_evaluated", "spf"),
}


@dataclass
class Report:
    about: dict[str, str] = field(default_factory=dict)
    passed: int = 0
    flaw: str | None = None  # what was wrong with XML that had to be repaired
    failed_by_source: Counter[str] = field(default_factory=Counter)

    @property
    def reporter(self) -> str:
        name = self.about.get("org_name") or self.about.get("email", "").rpartition("@")[2]
        is_domain = "." in name and " " not in name
        return name.lower() if is_domain else name

    def add(self, record: dict[str, str]) -> None:
        count = record.get("count", "")
        if not (count.isdecimal() and len(count) <= 12):
            raise InvalidRequest(f"content_base64: a record's count is {quoted(count)}, no number.")
        if _DAMAGED in record.get("dkim", "") + record.get("spf", ""):
            raise InvalidRequest("content_base64: a record's result is damaged.")
        if "pass" in (record.get("dkim", "").lower(), record.get("spf", "").lower()):
            self.passed += int(count)
        elif int(count):
            self.failed_by_source[record.get("source_ip", "")] += int(count)


def read_report(attachment: bytes) -> Report:
    try:
        report = _recovering(_unpacked(attachment).lstrip())
    except (zlib.error, zipfile.BadZipFile, EOFError, RuntimeError, OverflowError):
        raise InvalidRequest("content_base64: the archive is damaged or encrypted.") from None
    except (expat.ExpatError, LookupError, ValueError) as error:
        cause = clip(str(error), 100)
        raise InvalidRequest(f"content_base64: is not well-formed XML ({cause}).") from None
    if not report.about.get("domain"):
        raise InvalidRequest(
            "content_base64: is no DMARC report: it has no policy_published domain."
        )
    return report


def _recovering(xml: bytes) -> Report:
    """Replaces illegal characters but never mends the structure, so no record can be dropped."""
    try:
        return _Reader().read(xml)
    except (expat.ExpatError, LookupError) as error:
        text = _ILLEGAL.sub(_DAMAGED, xml.decode("utf-8-sig", "replace"), _MOST_REPAIRS)
        report = _Reader().read(text.encode(), "utf-8")
        report.flaw = clip(str(error), 100)
        return report


def _unpacked(attachment: bytes) -> bytes:
    """The first bytes tell the format, since file names and content types mislead."""
    if attachment.startswith(b"\x1f\x8b"):
        # Unlike the gzip module, this accepts the stray bytes that real attachments end with.
        xml = zlib.decompressobj(wbits=31).decompress(attachment, MAX_UNPACKED_BYTES + 1)
    elif attachment.startswith(b"PK"):
        xml = _unzipped(attachment)
    else:
        xml = attachment
    if len(xml) > MAX_UNPACKED_BYTES:
        raise TooLarge("content_base64: it unpacks to more than the limit of 10 MiB.")
    return xml


def _unzipped(attachment: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(attachment)) as archive:
        files = [each for each in archive.infolist() if each.file_size]
        if len(files) != 1:
            raise InvalidRequest(f"content_base64: the zip has {len(files)} files, and not one.")
        # zipfile unpacks bzip2 and LZMA whole, however little is asked for.
        if files[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InvalidRequest(
                "content_base64: the zip is packed by a method other than deflate."
            )
        with archive.open(files[0]) as file:
            return file.read(MAX_UNPACKED_BYTES + 1)


def _local(name: str) -> str:
    return name.rpartition(":")[2]


class _Reader:
    """Counts as it goes and builds no tree."""

    def __init__(self) -> None:
        self.report, self.text, self.elements = Report(), "", 0
        self.has_ended = False
        self.path: list[str] = []
        self.record: dict[str, str] = {}

    def read(self, xml: bytes, encoding: str | None = None) -> Report:
        parser = expat.ParserCreate(encoding)
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._refuse_doctype  # so no entity can be declared
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        for start in range(0, len(xml), _CHUNK_BYTES):
            parser.Parse(xml[start : start + _CHUNK_BYTES], False)
            if start - parser.CurrentByteIndex > _LONGEST_TAG_BYTES:
                raise TooLarge("content_base64: one tag is longer than the limit of 256 KiB.")
        # Some receivers leave an element open around a report. One that is cut short still fails.
        unclosed = () if "feedback" in map(_local, self.path) else reversed(self.path)
        closing = "".join(f"</{name}>" for name in unclosed) if self.has_ended else ""
        parser.Parse(closing.encode(), True)
        return self.report

    def _refuse_doctype(self, *_: object) -> None:
        raise InvalidRequest("content_base64: it has a DOCTYPE, which no DMARC report has.")

    def _start(self, name: str, _: object) -> None:
        self.path.append(name)
        self.text, self.elements = "", self.elements + 1
        if len(self.path) > _DEEPEST or self.elements > _MOST_ELEMENTS:
            raise TooLarge(
                f"content_base64: the limit is {_MOST_ELEMENTS:,} elements, {_DEEPEST} deep."
            )

    def _characters(self, text: str) -> None:
        self.text = (self.text + text).lstrip()[:_LONGEST_TEXT]

    def _end(self, _: str) -> None:
        place, name = tuple(map(_local, self.path[-2:])), _local(self.path.pop())
        self.has_ended |= name == "feedback"
        if place in _ABOUT:
            self.report.about[name] = one_line(self.text)
        elif place in _OF_A_RECORD:
            self.record[name] = one_line(self.text)
        elif place == ("feedback", "record"):
            self.report.add(self.record)
            self.record = {}
