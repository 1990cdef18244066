import pytest

from notion_fleet.intake.pings.output import OUTPUT_BYTES, cause_in, decoder, kept_end

FULL = "Datenträger voll"
UUID = "0b9d3c1e-7a42-4f6b-9c1d-2e8f5a6b7c3d"


def read_output(body, content_type, secret=""):
    return kept_end(decoder(content_type)(body, True), secret)


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (FULL.encode("latin-1"), "text/plain; charset=iso-8859-1"),
        (FULL.encode("latin-1"), "text/plain; charset=latin-1"),
        (FULL.encode("cp1252"), 'text/plain;Charset="Windows-1252"'),
        (FULL.encode("utf-16"), "application/x-www-form-urlencoded"),
        (FULL.encode("utf-8-sig"), ""),
        (FULL.encode(), ""),
        (FULL.encode(), "text/plain; charset=hex"),
        (FULL.encode(), "text/plain; charset=ü\0"),
    ],
)
def test_output_is_decoded_as_it_was_sent(body, content_type):
    assert read_output(body, content_type) == FULL


def test_a_tail_that_begins_within_a_character_loses_only_that_character():
    assert read_output(f"ä {FULL}".encode()[1:], "") == f"\ufffd {FULL}"


def test_colours_and_controls_go_and_cannot_hide_a_credential():
    body = b"\x1b]0;title\x07\x1b[1;31mno\x1b(B\x1b[m\x00\r\n50%\rPGPASSWORD\x1b[0m=hunter2"

    assert read_output(body, "") == "no\n50%\nPGPASSWORD=***"


def test_a_credential_is_masked_though_the_cut_falls_within_it():
    output = read_output(b"x" * 99_999 + b" PGPASSWORD=hunter2 " + b"y" * (OUTPUT_BYTES - 5), "")

    assert output == "=*** " + "y" * (OUTPUT_BYTES - 5)


def test_the_limit_is_in_bytes():
    assert read_output("€".encode() * 9_000, "") == "€" * (OUTPUT_BYTES // 3)


def test_the_pings_own_secret_is_masked_wherever_it_stands():
    assert read_output(f"+ ID={UUID.upper()}".encode(), "", UUID) == "+ ID=***"


# The line that holds the cause is marked with an arrow.
OUTPUTS = {
    "borgmatic": """Pinging Healthchecks start
Creating archive
→Repository /srv/repo does not exist.
Error running actions for repository
Command 'borg create --log-json --info /srv/repo::{hostname}' returned non-zero exit status 2.
Skipping Healthchecks log ping due to configured states
Pinging Healthchecks fail""",
    "borgmatic's hook": """Running before create action command hook
→disk is not mounted
Error running actions for repository
Error running before action hook: Command 'check-disk' returned non-zero exit status 3.
Pinging Healthchecks fail""",
    "borgmatic's silent hook": """Running before create action command hook
Error running actions for repository
→Error running before action hook: Command 'check-disk' returned non-zero exit status 3.
Pinging Healthchecks fail""",
    "borgmatic without borg": """/etc/borgmatic/config.yaml: Error getting local Borg version
→[Errno 2] No such file or directory: 'borg'
Pinging Healthchecks log
Pinging Healthchecks fail""",
    "verbose borgmatic": """    raise self.DoesNotExist(path)
→borg.repository.Repository.DoesNotExist: Repository /srv/repo does not exist.

SSH_ORIGINAL_COMMAND: None
terminating with error status, rc 2
Removing SQLite data source dumps
Error running actions for repository
Calling healthchecks hook function ping_monitor
Pinging Healthchecks fail
Using Healthchecks ping URL http://127.0.0.1:8787/ping/***/fail""",
    "runitor": "copying\n→the tape is in the drawer\n\n[runitor] exit status 3\n",
    "runitor alone": "→[runitor] exit status 3\n",
    "python": """Traceback (most recent call last):
  File "sync.py", line 3, in <module>
    raise KeyError("id")
→KeyError: 'id'
Cleaning up""",
    "node": """→Error: ENOENT: no such file or directory, open '/nope'
    at Object.openSync (node:fs:573:18) {
  errno: -2,
}

Node.js v20.20.2""",
    "shell": "→backup.sh: line 4: restic: command not found\nJob failed with exit code 127",
    "make": "→cat: /nope: No such file or directory\nmake: *** [Makefile:2: all] Error 1",
    "rsync": """→rsync: [sender] link_stat "/nope" failed: No such file or directory (2)
rsync error: some files/attrs were not transferred (see previous errors) (code 23)""",
    "tar": """→tar: /nope: Cannot stat: No such file or directory
tar: Exiting with failure status due to previous errors""",
    "pg_dump": """→pg_dump: error: connection to server on socket "/run/.s.PGSQL.5432" failed
\tIs the server running locally and accepting connections on that socket?""",
    "another language": f"Checked 40 files: 0 errors, 0 failed\n→{FULL}",
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_the_cause_is_found(name):
    (cause,) = (line[1:] for line in OUTPUTS[name].splitlines() if line.startswith("→"))

    assert cause_in(OUTPUTS[name].replace("→", "")) == cause


def test_blank_output_has_no_cause():
    assert cause_in(" \n\n") is None
