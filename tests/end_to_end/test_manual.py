"""The manual's commands, as a reader would type them."""

import contextlib
import os
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from contests import write_entry
from harness import BUILD, EXAMPLES, ROOT, Simctl, free_address, read_until
from lab import token_in

PATH = f"{BUILD}/bin:{ROOT}/.cache/grpcurl/bin:{os.environ['PATH']}"


def blocks_of(page, section):
    text = (ROOT / "docs" / page).read_text().split(f"\n## {section}\n")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", text, re.DOTALL)


def paste_at_prompt(command, environment, token):
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        command,
        shell=True,
        env=environment,
        stdin=terminal,
        stderr=terminal,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as login:
        assert b"Token" in os.read(keyboard, 1000)
        os.write(keyboard, token.encode() + b"\n")
        output = login.communicate()[0]
    os.write(terminal, b"end")
    assert token.encode() not in os.read(keyboard, 1000)
    os.close(keyboard)
    os.close(terminal)
    return output


def follow(blocks, computers, changes=None, gpu=False, wrapper=(), **variables):
    """Types each block of commands on its computer, and returns all that they print."""
    address = free_address()
    here = {"/srv/": f"{Path.cwd()}/", "0.0.0.0:7070": address, "lab.example.org:7070": address} | (changes or {})
    output = ""
    with contextlib.ExitStack() as running:
        for block, computer in zip(blocks, computers, strict=True):
            own = {"PATH": PATH, "XDG_CONFIG_HOME": str(Path.cwd() / computer), "SIMCTL_SERVER": ""} | variables
            environment = os.environ | own | ({} if gpu else {"CUDA_VISIBLE_DEVICES": ""})
            for line in re.findall(r"(?s)[^\n]*<<'END'.*?\nEND|[^\n]+", block):
                command = re.sub("|".join(map(re.escape, here)), lambda found: here[found[0]], line)
                command = f"{shlex.join(wrapper)} {command}"
                if line.startswith("simserve --"):
                    daemon = subprocess.Popen(
                        f"exec {command}", shell=True, env=environment, stderr=subprocess.PIPE, text=True
                    )
                    running.enter_context(daemon)
                    running.callback(daemon.terminate)
                    read_until(daemon.stderr, "is listening")
                elif line.startswith("simctl login"):
                    output += paste_at_prompt(command, environment, token_in(output[output.rindex("sim_") :]))
                else:
                    output += subprocess.check_output(command, shell=True, env=environment, text=True)
    return output


def test_the_admins_page_leads_from_nothing_to_a_first_remote_job():
    Path("examples").symlink_to(EXAMPLES)
    output = follow(blocks_of("admin.md", "From nothing to a first remote job"), ["node", "ada", "bob"])
    assert re.search(r"as ada, an admin\n.*as bob\n.*CHECK OK", output, re.DOTALL)
    assert Path("disc/ink.png").exists()


@pytest.mark.long
def test_the_page_of_figures_draws_what_it_says(daemon):
    Path("examples").symlink_to(EXAMPLES)
    follow(
        blocks_of("figures.md", "Render") + blocks_of("figures.md", "ParaView"),
        ["ada"] * 2,
        SIMCTL_SERVER=daemon.address,
    )
    for file in "disc/figures/ink.gif", "paper/ink_000000640.svg", "series/fields.pvd", "series/fields.xdmf":
        assert Path(file).exists()


def test_the_teachers_guide_leads_from_nothing_to_exported_grades(device):
    Simctl()("toolkit", "entry") if device == "GPU" else write_entry()
    shutil.make_archive("class/bob", "zip", "entry")
    blocks = blocks_of("contests.md", "From nothing to exported grades")
    fewer_steps = {"steps: 1280": "steps: 20", "steps: 1000": "steps: 3"} if device == "CPU" else {}
    output = follow(blocks, ["node", "grace", "student", "grace"], fewer_steps, gpu=device == "GPU")
    assert re.search(r"RANK.*\n +1 +(ada|bob) .*\n +2 +(ada|bob) ", output)
    rows = [line.split(",")[:4] for line in Path("grades.csv").read_text().splitlines()]
    assert rows[1:] == [["ada", "12", "12", "ACCEPTED"], ["bob", "12", "12", "ACCEPTED"]]


def test_the_cluster_page_leads_from_nothing_to_a_sweep_on_slurm_and_a_worker_by_hand(slurm, device):
    Path("examples").symlink_to(EXAMPLES)
    slurm.wrap("module", f'echo "$@" >{Path.cwd()}/modules')
    site = {"0.0.0.0:7070": "0.0.0.0:7070", "login1:7070": "127.0.0.2:7070", "lab.example.org:7070": "127.0.0.1:7070"}
    site |= {
        '"gpu"': '"main"',
        "cpus: 8": "cpus: 1",
        "gpus: 1": f"gpus: {int(device == 'GPU')}",
        "exit 600": "exit 0.1",
    }
    blocks = blocks_of("clusters.md", "From nothing to a sweep on Slurm") + blocks_of(
        "clusters.md", "Workers without Slurm"
    )
    variables = slurm.variables | {"PATH": f"{BUILD}/bin:{slurm.variables['PATH']}"}
    output = follow(blocks, ["login", "ada", "ada"], site, device == "GPU", slurm.inside, **variables)
    assert Path("discs/sweep.csv").read_text().count("PASSED") == 4
    assert re.search(r"billed to root, account physics\nALLOCATION.*\n1 +JOINED +n\d", output)
    assert Path("modules").read_text() == "load cuda/13\n"
    assert all(part in slurm("scontrol", "show", "job", "1") for part in ["TimeLimit=04:00:00", "MinMemoryNode=32G"])


def test_grpcurl_lists_the_api_and_runs_a_job_through_reflection(lab):
    if not shutil.which("grpcurl", path=PATH):
        pytest.skip("grpcurl is missing")
    shutil.copy(lab.certificate, "certificate.pem")
    (script,) = blocks_of("api.md", "With grpcurl")
    environment = os.environ | {"PATH": PATH, "SIMCTL_TOKEN": lab.token("ada")}
    output = subprocess.check_output(
        ["bash", "-ec", script.replace("lab.example.org:7070", lab.remote)], env=environment, text=True
    )
    assert "sim.v1.JobService\n" in output
    assert '"state": "SUCCEEDED"' in output
    (job,) = lab.user("ada").json("list")["jobs"]
    assert job["metrics"]["mean_ink"] == pytest.approx(0.5)
