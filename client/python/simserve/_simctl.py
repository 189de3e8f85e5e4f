"""What is left to simctl: foreign file formats, folders of results, and starting the user's own daemon."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from simserve import _api
from simserve._logins import Login
from simserve.errors import Error, error_for


def run(login: Login, purpose: str, command: str, *arguments: str | os.PathLike[str]) -> Any:
    """Returns its JSON. `purpose` says what it is needed for, should it be missing."""
    program = shutil.which("simctl")
    if program is None:
        raise Error(f"simctl is needed {purpose}, and it is not on the PATH", "NOT_FOUND")
    with tempfile.NamedTemporaryFile("w") as authority:
        print(login.authority, file=authority, flush=True)
        credentials = {"SIMCTL_TOKEN": login.token, "SIMCTL_CA_FILE": authority.name if login.authority else ""}
        done = subprocess.run(
            [program, command, "--json", f"--server={login.address}", *arguments],
            env=os.environ | credentials,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
    if not done.stdout:
        raise Error(f"simctl ended with status {done.returncode}: {done.stderr.strip()}")
    answer = json.loads(done.stdout)
    if set(answer) == {"error"}:
        raise error_for(answer["error"]["reason"], answer["error"]["message"])
    return answer


def start_local_daemon(login: Login) -> Path:
    """Returns its socket."""
    purpose = "to start your own daemon (for another server, give its address)"
    return Path(run(login, purpose, "status")["data_folder"]) / "simserve.sock"


def upload_files(login: Login, problems: list[_api.Message]) -> None:
    """Replaces the problems' files with arrays on the server."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.pb") for index in range(len(problems))]
        for path, problem in zip(paths, problems, strict=True):
            path.write_bytes(problem.SerializeToString())
        try:
            answer = run(login, f"to read {_api.files_in(problems[0])[0][1].file}", "upload", *paths)
        except Error as error:
            message = str(error)
            raise type(error)(
                message.partition(".pb: ")[2] if message.startswith(folder) else message, error.reason
            ) from None
    for problem, sent in zip(problems, answer["problems"], strict=True):
        problem.Clear()
        json_format.ParseDict(sent, problem, ignore_unknown_fields=True)
