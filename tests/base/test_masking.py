import pytest

from notion_fleet.base.masking import masked

UUID = "0b9d3c1e-7a42-4f6b-9c1d-2e8f5a6b7c3d"
RANDOM = "Zq3" + "k9Xw" * 10


@pytest.mark.parametrize(
    ("shown", "secret"),
    [
        ("Using Healthchecks ping URL https://fleet.example/ping/{}/fail", UUID),
        ("Max retries exceeded with url: /ping/{}/start (Caused by", UUID.upper()),
        ("next=https%3A%2F%2Ffleet.example%2Fping%2F{}", UUID),
        ("+ runitor -uuid {} -- backup", UUID),
        ("my key is nfk_{} now", "-" + RANDOM),
        ("whsec_{}", "ab+/" + RANDOM + "="),
        ("open https://fleet.example/dashboard/sign-in?link={} to", RANDOM),
        ("fatal: unable to access 'https://ghp_{}@github.com/a/b.git/'", RANDOM),
        ("Incorrect API key provided: sk-{}", "proj-" + RANDOM),
        ("xoxb-{}", "1234-5678-" + RANDOM),
        ("the id AKIA{} is unknown", "IOSFODNN7EXAMPLE"),
        ("https://hooks.slack.com/services/{}", "T01/B02/" + RANDOM),
        ("https://api.telegram.org/bot{}/sendMessage", "123456789:" + RANDOM),
        ("got {} back", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----", f"\n{RANDOM}\nab==\n"),
        ("postgres://app:{}@db:5432/shop", "p@ss:word"),
        ("redis://:{}@cache", "hunter2"),
        ("curl -H 'Authorization: Bearer {}' https://a.example", "hunter2"),
        ("curl -H 'X-Api-Key: {}' https://a.example", "hunter2"),
        ("curl -fsS -u me:{} https://a.example", "hunter2"),
        ("GET /v1?access_token={}&page=2", "hunter2"),
        ("+ PGPASSWORD={} pg_dump shop", "hun&ter;2"),
        ("export BORG_PASSPHRASE={} && borg", "'correct horse battery'"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPx"),
        ("aws_secret_access_key = {}", "wJalr/K7MDENG+bPx"),
        ('{{"user": "me", "password": {}, "port": 1}}', '"two words"'),
        ("db:\n  password: {}\n  port: 1", "hunter2"),
        ("mongodump --password {} --db shop", "hunter2"),
        ("mysqldump -u root -p{} shop", "hunter2"),
    ],
)
def test_a_credential_is_masked_and_the_words_around_it_stay(shown, secret):
    once = masked(shown.format(secret))

    assert once == shown.format("***")
    assert masked(once) == once


@pytest.mark.parametrize(
    "text",
    [
        f"Run {UUID} of commit 46f040e5d41402abc4b2a76b9719d911017c592 failed",
        'FATAL: password authentication failed for user "app"',
        "SyntaxError: Unexpected token: }",
        "Invalid token: expired at noon",
        "max_tokens=4096 input_tokens=12 PWD=/srv/app if token == other",
        "task-scheduler-for-the-2nd-nightly-backup, sk-learn-is-a-python-library",
        "secret_santa_assignments_for_the_office.csv",
        "ssh://git@example.com:22/a.git https://example.com:8443/a@b?page=2 me@example.com",
        "mkdir -p /srv/a; pg_dump --no-password shop; mysql --port 3306",
        "The bearer of bad news: Datenträger voll 💾",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "piece", ["a", " ", "sk-", "eyJ-", "://a:", "token'", "?a", "curl ", "mysql ", "-----BEGIN "]
)
def test_a_long_run_of_near_misses_comes_back_whole(piece):
    """A pattern that took quadratic time would hold this test for minutes."""
    text = piece * (200_000 // len(piece))

    assert masked(text) == text
