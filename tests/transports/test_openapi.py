import json
import os
import subprocess
import sys

import pytest

from notion_fleet.contract.catalog import WORKERS
from notion_fleet_local.openapi import openapi_document
from tests.support.box import KEY
from tests.support.examples import example

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(box, tmp_path):
    box.connect_github()
    document = openapi_document()
    for name in WORKERS:  # generated names are nobody's, so the examples reach the good replies
        content = document["paths"][f"/{name}"]["post"]["requestBody"]["content"]
        content["application/json"]["example"] = example(name)
    (tmp_path / "openapi.json").write_text(json.dumps(document))

    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", "openapi.json"),
            *("--url", box.sandbox.url, "--header", f"Authorization: Bearer {KEY}"),
            *("--checks", ",".join(CHECKS), "--seed", "1", "--generation-database", "none"),
            *("--phases", "examples,coverage,fuzzing"),
            *("--max-examples", os.environ.get("EXAMPLES", "8")),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stdout[-6000:]
    assert {entry.get("worker") for entry in box.log_entries if entry.get("status") == 200} == set(
        WORKERS
    )
