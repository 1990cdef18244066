import tomllib
from pathlib import Path

CRONTAB = """\
# m h dom mon dow command
PGPASSWORD=s3cr3t
0 3 * * *  /usr/local/bin/backup.sh --password s3cr3t >> /var/log/s3cr3t.log 2>&1
0 15 * * 1-5\t/usr/local/bin/backup.sh --password s3cr3t >> /var/log/s3cr3t.log 2>&1
@hourly cd /srv/s3cr3t && TOKEN="s3cr3t x" nice -n 10 python3 jobs/sync.py s3cr3t
*/5 * * * * flock -n /tmp/s3cr3t.lock curl https://example.com/s3cr3t
1 * * * * curl -u me:s3cr3t https://example.com
@reboot start --key s3cr3t
61 * * * * broken s3cr3t
2 * * * * sudo -u s3cr3t vacuum
3 * * * * sh -c 's3cr3t
4 * * * * /opt/bin/notion-fleet run --ping https://example.com/ping/s3cr3t -- nice rotate.sh s3cr3t
CRON_TZ=Asia/Tokyo
0 9 * * MON root timeout 5m report
"""


def test_its_jobs_are_added_once_with_no_argument_and_the_other_lines_are_named(offline):
    Path("crontab").write_text(CRONTAB, "utf-8")

    first = offline("init", "--from-crontab", "crontab", "--zone", "UTC")
    text = Path("fleet.toml").read_text("utf-8")
    again = offline("init", "--from-crontab", "-", "--json", typed=CRONTAB)

    assert {each["name"]: each["schedule"] for each in tomllib.loads(text)["agents"]} == {
        "backup": ["0 3 * * *", "0 15 * * 1-5"],
        "sync": ["0 * * * *"],
        "curl": ["*/5 * * * *"],
        "curl 2": ["1 * * * *"],
        "sudo": ["2 * * * *"],
        "job": ["3 * * * *"],
        "rotate": ["4 * * * *"],
        "report": [{"cron": "0 9 * * MON", "zone": "Asia/Tokyo"}],
    }
    assert "s3cr3t" not in text + first.out + first.err + again.out + again.err
    assert "Line 8 was left out: @reboot" in first.out
    assert (again.json["lines_left_out"], Path("fleet.toml").read_text("utf-8")) == ([8, 9], text)
