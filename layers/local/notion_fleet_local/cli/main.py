"""The command's entry point."""

import sys


def main() -> None:
    # `run` stands before every run of a job, so it must not wait for the other commands' imports.
    if sys.argv[1:2] == ["run"]:
        from notion_fleet_local.job_runner.command import run_job

        sys.exit(run_job(sys.argv[2:]))
    from notion_fleet_local.cli.app import run_app

    run_app()
