"""Reads the manual's blocks and links, and types its commands as a reader would."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, DEADLINE_SECONDS, ROOT, free_address, read_until
from lab import token_in

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
PATH = f"{BUILD}/bin:{ROOT}/.cache/grpcurl/bin:{os.environ['PATH']}"
FENCED = r"^ *```(\w*)\n(.*?)^ *```$"
HEADING = r"^#+ ([^\n]+)"


class Block(NamedTuple):
    page: str
    section: str  # the nearest heading above it
    language: str
    text: str

    @property
    def commands(self):
        if self.language == "console":
            return "".join(re.findall(r"(?m)^\$ ((?:.*\\\n)*.*\n)", self.text))
        return self.text if self.language in {"sh", "bash", "shell", "python"} else ""

    def matches(self, page, words):
        return self.page == page and words in f"```{self.language}\n{self.text}"

    def __str__(self):
        return f"{self.page}, {self.section}: {self.text.splitlines()[0]}"


def parts_of(path):
    """Each is a block's language and text, or else a heading."""
    return re.findall(f"{FENCED}|{HEADING}", path.read_text(), re.DOTALL | re.MULTILINE)


def all_blocks():
    for page, path in PAGES.items():
        section = ""
        for language, text, heading in parts_of(path):
            section = heading or section
            if text:
                yield Block(page, section, language, text)


def anchors_of(path):
    """As GitHub names them."""
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for *_, heading in parts_of(path) if heading]
    return {f"{name}-{count}" if (count := names[:index].count(name)) else name for index, name in enumerate(names)}


def relative_links_of(path):
    prose = re.sub(FENCED, "", path.read_text(), flags=re.DOTALL | re.MULTILINE)
    links = re.findall(r'(?:\]\(|src=")([^)"\s]+)', prose)
    return [link for link in links if "://" not in link]


def paste_at_prompt(command, token, **options):
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, start_new_session=True, **options
    ) as login:
        assert b"Token" in os.read(keyboard, 1000)
        os.write(keyboard, token.encode() + b"\n")
        output = login.communicate()[0]
    assert login.returncode == 0
    os.write(terminal, b"end")
    assert token.encode() not in os.read(keyboard, 1000)
    os.close(keyboard)
    os.close(terminal)
    return output


def follow(blocks, computers=None, changes=None, gpu=False, wrapper=(), **variables):
    """Types each block into bash on its computer, and returns all that they print. Every command must succeed.

    A computer has its own logins, and keeps its shell's variables and folder from block to block. `changes` replaces
    text in the commands. A daemon runs until the last block ends, and a login pastes the token that was printed last.
    """
    address = free_address()
    here = {"/srv/": f"{Path.cwd()}/", "0.0.0.0:7070": address, "lab.example.org:7070": address} | (changes or {})
    for old in changes or {}:
        assert any(old in block.commands for block in blocks), f"no block has {old!r}"
    start = os.environ | {"PATH": PATH, "PWD": str(Path.cwd()), "SIMCTL_SERVER": ""} | variables
    start |= {} if gpu else {"CUDA_VISIBLE_DEVICES": ""}
    saved = Path(".variables").absolute()
    bash = [*wrapper, "bash", "-a", "-e", "-o", "pipefail", "-c"]
    shells = {}
    output = ""
    with contextlib.ExitStack() as running:
        for block, computer in zip(blocks, computers or ["laptop"] * len(blocks), strict=True):
            shell = shells.setdefault(computer, start | {"XDG_CONFIG_HOME": str(Path.cwd() / computer)})
            script = re.sub("|".join(map(re.escape, here)), lambda found: here[found[0]], block.commands)
            for piece in filter(str.strip, re.split(r"(?m)^(simserve --.*|simctl login \S+:\d+)$", script)):
                options = {"env": shell, "cwd": shell["PWD"], "text": True}
                if piece.startswith("simserve --"):
                    daemon = subprocess.Popen([*bash, f"exec {piece}"], stderr=subprocess.PIPE, **options)
                    running.enter_context(daemon)
                    running.callback(daemon.terminate)
                    read_until(daemon.stderr, "is listening")
                elif re.fullmatch(r"simctl login \S+:\d+", piece):
                    output += paste_at_prompt([*bash, piece], token_in(output[output.rindex("sim_") :]), **options)
                else:
                    command = [*bash, f"trap 'env -0 >\"{saved}\"' EXIT\n{piece}"]
                    output += subprocess.check_output(command, timeout=DEADLINE_SECONDS, **options)
                    shell.update(pair.split("=", 1) for pair in saved.read_text().split("\0")[:-1])
    return output
