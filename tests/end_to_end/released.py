"""Records in tests/released/ what has been added to the interface, and a data folder of a new format.

PYTHONPATH=client/python python3 tests/end_to_end/released.py
"""

import contextlib
import os
import sqlite3
import sys
import tempfile
from pathlib import Path

import stored_folder
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from harness import ROOT, Daemon
from interface import describe_api, facts_of, present_names

RELEASED = ROOT / "tests/released"
API = RELEASED / "api.binpb"
NAMES = RELEASED / "names.txt"


def released_facts():
    return facts_of(FileDescriptorSet.FromString(API.read_bytes()))


def released_names():
    return set(NAMES.read_text().splitlines())


def format_of(data):
    with contextlib.closing(sqlite3.connect(data / "simserve.db")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def present_format():
    with Daemon(Path("new").absolute()) as daemon:
        return format_of(daemon.data)


def main():
    api, names = describe_api(), present_names()
    if broken := (released_facts() - facts_of(api)) | (released_names() - names):
        sys.exit("These have been released, and must stay:\n" + "\n".join(sorted(broken)))
    API.write_bytes(api.SerializeToString())
    NAMES.write_text("".join(f"{name}\n" for name in sorted(names)))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CONFIG_HOME"] = folder
        if not (archive := RELEASED / f"format-{present_format()}.tar.xz").exists():
            stored_folder.make(archive)


if __name__ == "__main__":
    main()
