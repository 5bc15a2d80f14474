"""Requests made up from the OpenAPI document, valid and not, against a real server."""

import os
import subprocess
import sys

TOKEN = (
    "from stormwater.api.tokens import make_token; from stormwater.core.models import RoleGrant, User;"
    "user = User.objects.get(username='clerk'); RoleGrant.objects.create(user=user, role='director');"
    "print(make_token(name='Fuzzing', actor=user))"
)


def test_a_seeded_run_finds_no_server_error(installation):
    installation.run("load_demo", "--parcels", 60)
    token = installation.run("shell", "--verbosity", 0, "--command", TOKEN).stdout.strip()
    address = installation.serve("--web-only")
    arguments = {
        "--header": f"Authorization: Bearer {token}",
        "--checks": "not_a_server_error,response_schema_conformance",
        "--seed": "379",
        "--max-examples": os.environ.get("FUZZ_EXAMPLES", "5"),
        "--phases": os.environ.get("FUZZ_PHASES", "fuzzing"),
        "--generation-database": "none",
    }
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{address}/api/v1/schema/",
        *sum(arguments.items(), ()),
    ]
    done = subprocess.run(command, cwd=installation.folder, capture_output=True, encoding="utf-8")

    assert done.returncode == 0, done.stdout + installation.server.log.read_text()
    assert " passed" in done.stdout
    installation.run("verify_books")
