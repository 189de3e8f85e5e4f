"""Compiles each host source by itself, or those under the given paths. It needs a finished build/.

A build that joins sources hides a missing include, which then breaks the default build.
"""

import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy import BUILD, groups_under


def compiles(file: Path, compiler: str) -> bool:
    command = shlex.split(compiler)
    left_out_of_build = len(command) == 1
    return left_out_of_build or subprocess.run([*command, "-fsyntax-only", file], cwd=BUILD).returncode == 0


def main() -> int:
    sources = [(file, compiler) for (_, compiler), files in groups_under(sys.argv[1:]).items() for file in files]
    if not sources:
        sys.exit("there are no sources to check")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = [pool.submit(compiles, *source) for source in sources]
    return 0 if all(verdict.result() for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
