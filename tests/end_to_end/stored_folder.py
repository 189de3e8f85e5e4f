"""Makes a data folder with something of everything, and a record of what the daemon then says of it."""

import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
from contests import write_contest, write_entry
from harness import contents, write_problem
from lab import Lab, with_site_certificate

GRID = "grid { cells: [12, 8] length: [3, 2] } "
MESH = "mesh { box { cells: [4, 3] element: TRIANGLE } } "
KINDS = {
    "advection": GRID + 'advection { ink { formula: "x*y" } u { constant: 1 } v { constant: 2 } }',
    "phase_field": GRID + 'phase_field { free_energy: "c^4" field { name: "c" initial { formula: "x" } } }',
    "solidification": "grid { cells: [12, 8] spacing: [1, 1] } solidification { temperature { constant: -0.6 } "
    "diffusivity: 2 random_nuclei { rate: 5 radius: 3 } }",
    "poisson": 'grid { cells: [64, 48] length: [1, 1] } poisson { coefficient { formula: "1 + 9*x" } '
    'source { formula: "x*y" } boundary { on: "x_low" value { constant: 1 } } }',
    "flow": GRID + 'incompressible_flow { viscosity: 0.1 boundary { on: "y_high" u { constant: 1 } } }',
    "euler": MESH + 'euler { initial { pressure { formula: "1 + x" } } }',
    "transport": MESH + 'transport { boundary { on: "x_low" value { constant: 1 } } }',
    "atoms": "molecular_dynamics { atoms { fcc { cells: [2, 2, 2] density: 0.8 temperature: 1 } } cutoff: 1.3 }",
}


def digests_of_results(simctl, job):
    simctl.start("get", job, "--out", job).communicate()
    files = contents(job)
    assert "series.csv" in files
    return {name: hashlib.sha256(files[name]).hexdigest() for name in files if name.endswith((".npy", "series.csv"))}


def fill(lab):
    """Returns the record."""
    ada = lab.user("ada", "--full-name", "Ada", "--quota", "1G", SIMCTL_CA_FILE="site.pem")
    record = {"token": lab.token("ada"), "checkpointed": []}
    for name, kind in KINDS.items():
        time = "" if name == "poisson" else "time { step: 0.004 steps: 6 }"
        Path(f"{name}.txtpb").write_text(f"{kind} {time} output {{ series_every: 2 }} time_limit_seconds: 1e-9")
        record["checkpointed"].append(ada.json("submit", f"{name}.txtpb", status=3)["id"])
    np.save("ink.npy", np.arange(24.0 * 16).reshape(16, 24))
    problem = write_problem(ink='file: "ink.npy"', more="output { snapshot_every: 5 series_every: 2 }")
    first = ada.json("submit", problem)["id"]
    ada("reference", "add", "own", first)
    lab.simctl("reference", "add", "published", first, "--publish")
    group = ada.detach(write_problem("small.txtpb", cells="[6, 5]"), "--sweep", "time.steps=1,2")
    ada("wait", group)
    jobs = [*record["checkpointed"], first]
    questions = [["show", job] for job in [*jobs, group]] + [["reference", "list"]]
    ada("contest", "create", write_contest(cells="[64, 64]", rules='deadline: "2999-01-01T00:00:00Z"'))
    entry = lab.user("bob", SIMCTL_CA_FILE="site.pem").json("grade", "course", write_entry())["id"]
    questions += [["contest", "show", "course"], ["entry", "show", entry], ["leaderboard", "course"]]
    lab.simctl("worker", "add", "box")
    record["worker_tokens"] = ["box"]
    lab.simctl("drain", "--reason", "stored")
    record["queued"] = ada.detach(problem)
    record["answers"] = [[words, lab.simctl.json(*words)] for words in questions]
    record["results"] = {job: digests_of_results(lab.simctl, job) for job in jobs}
    return record


def make(archive):
    """In the working folder."""
    with Lab(Path("data").absolute(), config=with_site_certificate(), OMP_NUM_THREADS="1") as lab:
        Path("record.json").write_text(json.dumps(fill(lab)))
    shutil.rmtree("data/.drafts")
    for name in ".reserve", "simserve.lock":
        Path("data", name).unlink()
    with tarfile.open(archive, "w:xz") as tar:
        for name in "data", "record.json":
            tar.add(name)
