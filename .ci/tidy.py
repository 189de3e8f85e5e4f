"""Runs clang-tidy on all host code, or on that under the given paths. It needs a finished build/.

Nearly all of clang-tidy's time goes into the libraries' headers, so the sources that share a folder and flags are
joined and checked as one. Where that finds anything, they are checked apart, which gives the verdict and the lines.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"


def sources_in(compiled: str) -> list[Path]:
    """The build may have joined them, too."""
    if "/Unity/" not in compiled:
        return [Path(compiled)]
    return [Path(name) for name in re.findall(r'#include "(.*)"', Path(compiled).read_text())]


def groups_under(paths: list[str]) -> dict[tuple[Path, str], list[Path]]:
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    compilers = {file: entry["command"].split(" -o ")[0] for entry in commands for file in sources_in(entry["file"])}
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *paths]
    groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for name in subprocess.check_output(listing, text=True).splitlines():
        if (file := Path(name).resolve()).suffix in (".c", ".cc"):
            # Each benchmark and example has its own main.
            alone = file.suffix == ".c" or file.stem.endswith("_benchmark") or file.parent.name == "linking"
            place = file if alone else file.parent
            groups[place, compilers.get(file, name)].append(file)
    return groups


def findings(*arguments: str | Path) -> str:
    command = ["clang-tidy-19", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]  # the flags are GCC's
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, cwd=BUILD)
    return done.stdout + done.stderr if done.returncode != 0 else ""


def findings_together(files: list[Path], compiler: str) -> str:
    with tempfile.NamedTemporaryFile(suffix=".cc", dir=BUILD) as joined:
        Path(joined.name).write_bytes(b"".join(file.read_bytes() for file in files))
        return findings("--checks=-readability-duplicate-include", joined.name, "--", *shlex.split(compiler)[1:])


def is_clean(files: list[Path], compiler: str) -> bool:
    together = ""
    if len(files) > 1 and not (together := findings_together(files, compiler)):
        return True
    flags = shlex.split(compiler)[1:]  # none for a source that this build leaves out
    apart = "".join(findings(file, "--", *flags) if flags else findings("-p", BUILD, file) for file in files)
    if apart or together:
        print(apart or f"Note: {files[0].parent} is slow to check, as it cannot be joined:\n{together}", flush=True)
    return not apart


def main() -> int:
    groups = sorted(groups_under(sys.argv[1:]).items(), key=lambda group: -len(group[1]))
    if not groups:
        sys.exit("there are no sources to check")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = [pool.submit(is_clean, files, compiler) for (_, compiler), files in groups]
    return 0 if all(verdict.result() for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
