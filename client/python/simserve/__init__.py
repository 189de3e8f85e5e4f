"""Runs simulation problems on a Simserve daemon, and returns NumPy arrays."""

import importlib
from typing import TYPE_CHECKING

from simserve.errors import AccessDenied, CheckFailed, Error, InvalidInput, JobFailed, NotFound, Unreachable

__version__ = "0.1.0"
__all__ = [
    "AccessDenied",
    "CheckFailed",
    "Client",
    "Error",
    "Fields",
    "Group",
    "InvalidInput",
    "Job",
    "JobFailed",
    "NotFound",
    "Problem",
    "Progress",
    "Snapshot",
    "Unreachable",
    "figures",
]

if TYPE_CHECKING:
    from simserve import figures
    from simserve.client import Client
    from simserve.fields import Fields, Snapshot
    from simserve.group import Group
    from simserve.job import Job, Progress
    from simserve.problem import Problem
else:
    # Loaded on first use: `simctl render` runs without gRPC, and a script need not wait for matplotlib.
    _MODULES = {
        "Client": "client",
        "Fields": "fields",
        "Group": "group",
        "Job": "job",
        "Problem": "problem",
        "Progress": "job",
        "Snapshot": "fields",
    }

    def __getattr__(name: str) -> object:
        if name == "figures":
            return importlib.import_module("simserve.figures")
        if name in _MODULES:
            return getattr(importlib.import_module(f"simserve.{_MODULES[name]}"), name)
        raise AttributeError(f"module 'simserve' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
