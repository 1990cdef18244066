"""DMARC aggregate reports, in every wrapping, and those that are too large to read."""

import base64
import gzip
import io
import subprocess
import sys
import zipfile

import pytest


def record(ip, count, dkim, spf):
    return (
        f"<record><row><source_ip>{ip}</source_ip><count>{count}</count><policy_evaluated>"
        f"<dkim>{dkim}</dkim><spf>{spf}</spf></policy_evaluated></row>"
        "<auth_results><spf><result>pass</result></spf></auth_results></record>"
    )


REPORT = (
    '<feedback xmlns="urn:ietf:params:xml:ns:dmarc-2.0"><report_metadata><org_name>Post</org_name>'
    "</report_metadata><policy_published><domain>example.com</domain></policy_published>"
    + record("192.0.2.1", 5, "fail", "Pass")
    + record("192.0.2.2", 1, "fail", "fail")
    + record("192.0.2.3", 2, "fail", "fail") * 2
    + "</feedback>"
).encode()


# Some receivers open this before the report, and never close it.
STRAY = b'<?xml version="1.0"?> <xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">\n'


def zipped(content, method=zipfile.ZIP_DEFLATED, times=1):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive, archive.open("r.xml", "w") as file:
        for _ in range(times):
            file.write(content)
    return buffer.getvalue()


def read(box, content):
    encoded = base64.urlsafe_b64encode(content).decode().rstrip("=")
    return box.post("read-dmarc-report", {"content_base64": encoded})


def test_a_report_reads_the_same_in_every_wrapping(box):
    for content in (REPORT, gzip.compress(REPORT) + b"\r\n", zipped(REPORT), STRAY + REPORT):
        reply = read(box, content)

        facts = [reply[key] for key in ("reporter", "domain", "messages", "passed", "failed")]
        assert facts == ["Post", "example.com", 10, 5, 5]
        assert reply["failing_sources"] == [
            {"source_ip": "192.0.2.3", "messages": 4},
            {"source_ip": "192.0.2.2", "messages": 1},
        ]


@pytest.mark.parametrize("text", [b"\x91", b"\x01", b"R&D", b"&nbsp;", b"<a@b.example>", b"1 < 2"])
def test_a_flaw_in_a_field_that_is_not_read_is_only_a_warning(box, text):
    flawed = REPORT.replace(b"</org_name>", b"</org_name><comment>" + text + b"</comment>")

    reply = read(box, flawed)

    assert (reply["reporter"], reply["passed"], reply["failed"]) == ("Post", 5, 5)
    assert "flawed" in reply["warnings"][0]


def test_what_cannot_be_counted_is_refused_with_its_cause(box):
    causes = {
        REPORT[:-20]: (400, "well-formed"),
        REPORT.removesuffix(b"</feedback>"): (400, "well-formed"),
        STRAY + REPORT.removesuffix(b"</feedback>"): (400, "well-formed"),
        STRAY + REPORT + REPORT[:5]: (400, "well-formed"),
        b"<html/>": (400, "no DMARC report"),
        b'<!DOCTYPE feedback [<!ENTITY a "b">]>' + REPORT: (400, "DOCTYPE"),
        REPORT.replace(b">5<", b">-5<"): (400, "count"),
        REPORT.replace(b">Pass<", b">Pa\x91ss<"): (400, "damaged"),
        REPORT.replace(b">Post<", b">\x91<")[:-20]: (400, "well-formed"),
        zipped(REPORT)[:-30]: (400, "damaged"),
        zipped(REPORT, zipfile.ZIP_BZIP2): (400, "deflate"),
        b"<a>" * 100: (413, "20 deep"),
        gzip.compress(b'<a b="' + b"c" * 2**20): (413, "one tag"),
        gzip.compress(REPORT + b" " * 10 * 2**20): (413, "10 MiB"),
    }
    for content, (status, cause) in causes.items():
        reply = read(box, content)

        assert (reply.status, cause in reply["error"]) == (status, True), reply


_UNDER_A_CAP = """
import pathlib, resource, sys
from notion_fleet.base.errors import TooLarge
from notion_fleet.extras.mail.rules.dmarc import read_report

used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 48 * 2**20,) * 2)
try:
    read_report(sys.stdin.buffer.read())
except TooLarge as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("wrapping", ["gzip", "zip"])
def test_a_report_of_150_mib_is_refused_with_48_mib_to_spare(wrapping):
    mib = b" " * 2**20
    packed = zipped(mib, times=150) if wrapping == "zip" else gzip.compress(mib * 150, 6)

    done = subprocess.run([sys.executable, "-c", _UNDER_A_CAP], input=packed, capture_output=True)

    assert b"limit of 10 MiB" in done.stdout, done.stderr
