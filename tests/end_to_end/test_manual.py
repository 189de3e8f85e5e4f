"""The manual's commands, as a reader would type them, and its links and problems.

Each block of commands in README.md and docs/ is given to a test here by `@follows`, or has a row in RUN_ELSEWHERE or
NOT_RUN. A row is a page and some words of its block.
"""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from contests import write_entry
from harness import BUILD, EXAMPLES, ROOT, Simctl, free_address
from manual import PAGES, PATH, all_blocks, anchors_of, follow, relative_links_of
from ranks import needs_mpi
from site_client import OPEN_WEB

RUN_ELSEWHERE = {
    ("README.md", "deploy/quickstart"): "test_packages.py::test_a_clone_builds_runs_the_main_job_and_installs",
    ("install.md", "deploy/quickstart"): "test_packages.py::test_a_clone_builds_runs_the_main_job_and_installs",
    ("install.md", "cmake --install"): "test_packages.py::test_another_project_links_the_libraries_of_an_install",
    ("install.md", "linking/advect"): "test_packages.py::test_another_project_links_the_libraries_of_an_install",
    ("install.md", "deploy/debs"): "test_packages.py::test_apt_installs_the_packages_on_a_bare_debian_and_removes_them",
    ("install.md", "deploy/rootless"): "test_rootless.py::test_the_example_passes_whatever_libraries_a_module_offers",
    ("python.md", "```python"): "test_python_package.py::test_the_python_page_runs",
    ("storage.md", ".backup"): "test_storage.py::test_the_manuals_backup_of_a_running_daemon_restores",
    ("tutorial.md", "```python"): "test_python_package.py::test_the_tutorial_runs_to_its_figure",
}

NOT_RUN = {
    ("development.md", "cmake --preset"): "it is how tests/run builds what the tests run",
    ("development.md", "bin/unit_tests"): "it runs these tests, on a host with a GPU",
    ("install.md", "apptainer build"): "it needs Apptainer, and a registry of images",
    ("install.md", "docker build"): "it needs a Docker engine",
    ("performance.md", "tests/bench/run.py"): "it is the benchmark suite, and needs a GPU with 80 GB",
    ("profiling.md", "simctl tune"): "it needs a GPU, and times large grids; test_tuning.py tunes small ones",
    ("python.md", "pip install"): "it changes the reader's Python; test_python_package.py installs into a folder",
    ("ranks.md", "--target simrank"): "it compiles the project again, against a site's MPI",
    ("server.md", "systemctl enable"): "it needs systemd, and starts a service on the host",
}

BLOCKS = list(all_blocks())
FOLLOWED = set()


def has_a_row(block):
    return any(block.matches(*row) for row in RUN_ELSEWHERE | NOT_RUN)


def follows(page, *sections):
    """Gives a test the `blocks` of commands right under these headings, or of the whole page, that have no row."""
    blocks = [block for block in BLOCKS if block.page == page and block.commands and not has_a_row(block)]
    blocks = [block for block in blocks if not sections or block.section in sections]
    FOLLOWED.update(blocks)
    return pytest.mark.parametrize("blocks", [blocks], ids=[page])


def needs(program):
    return pytest.mark.skipif(not shutil.which(program, path=PATH), reason=f"{program} is missing")


@pytest.fixture
def examples():
    """A copy, as a page writes to it."""
    shutil.copytree(EXAMPLES, "examples")


@pytest.fixture
def type_in(daemon, examples):
    """For a reader with a checkout and a daemon."""
    return lambda blocks, **options: follow(blocks, SIMCTL_SERVER=daemon.address, **options)


def test_every_block_of_commands_is_run_or_has_a_reason_why_not():
    left = [str(block) for block in BLOCKS if block.commands and block not in FOLLOWED and not has_a_row(block)]
    assert not left, "\n".join(left)


def test_every_row_names_a_block_and_a_test_that_exist():
    assert [row for row in RUN_ELSEWHERE | NOT_RUN if not any(block.matches(*row) for block in BLOCKS)] == []
    for test in RUN_ELSEWHERE.values():
        file, name = test.split("::")
        assert f"def {name}(" in (ROOT / "tests/end_to_end" / file).read_text()


def test_every_link_leads_to_a_file_and_a_heading():
    anchors = {path: anchors_of(path) for path in PAGES.values()}
    broken = []
    for page, path in PAGES.items():
        for link in relative_links_of(path):
            file, _, anchor = link.partition("#")
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or (anchor and anchor not in anchors.get(target, ())):
                broken.append(f"{page}: {link}")
    assert not broken, "\n".join(broken)


def test_the_reference_names_every_command():
    def commands_of(*command):
        listing = Simctl()(*command, "--help").stdout.partition("\nCommands:\n")[2].split("\n\n")[0]
        return set(re.findall(r"(?m)^  (\w+)", listing))

    cells = re.findall(r"(?m)^\| (`.*?) \| ", PAGES["simctl.md"].read_text().split("\n## ")[1])
    usages = [re.findall(r"\w+", usage) for cell in cells for usage in re.findall(r"`(.*?)`", cell)]
    documented = {command: set(rest) for command, *rest in usages}
    commands = commands_of()
    assert "submit" in commands
    assert commands - set(documented) == set()
    for command in commands:
        assert commands_of(command) - documented[command] == set(), command


def test_the_whole_problems_are_valid():
    np.save("electrode.npy", np.zeros((256, 256), np.uint8))
    kinds = "advection|phase_field|solidification|poisson|incompressible_flow|euler|transport|molecular_dynamics"
    whole = rf"(?ms)^(grid|mesh|time) {{.*^({kinds}) {{"
    problems = [block for block in BLOCKS if block.language == "textproto" and re.search(whole, block.text)]
    assert len({block.page for block in problems}) >= 9
    for block in problems:
        Path(f"{block.page}.txtpb").write_text(block.text)
        Simctl()("validate", f"{block.page}.txtpb")


@follows("README.md")
def test_the_readmes_job_passes(blocks, type_in):
    assert "CHECK OK" in type_in(blocks, changes={"build/bin/": ""})


@follows("install.md")
def test_completion_loads_and_a_man_page_is_found(blocks):
    assert "--sweep" in follow(blocks, changes={"source <(simctl completion zsh)": "zsh -n <(simctl completion zsh)"})


@follows("web.md", "Opening it")
def test_a_job_is_opened_in_a_browser(blocks, start_daemon, examples):
    daemon = start_daemon(config=OPEN_WEB)
    assert re.fullmatch(r"http://\S+/#/jobs/\S+\n", follow(blocks, SIMCTL_SERVER=daemon.address, BROWSER="true"))


@follows("web.md", "On a shared server", "Metrics")
def test_a_shared_server_gives_its_metrics(blocks):
    address = free_address()
    site = {"0.0.0.0:7071": address, "lab.example.org:7071": address, "certificate.pem": "simserve/tls/certificate.pem"}
    site["--admin ada"] = "--admin ada >setup; SIMCTL_TOKEN=$(grep -o 'sim_.*' setup)"
    assert "\nsimserve_healthy " in follow(blocks, changes=site, no_proxy="127.0.0.1")


@follows("tutorial.md")
def test_the_tutorial_leads_from_an_example_to_a_sweep(blocks, daemon):
    assert "CHECK OK" in follow(blocks, SIMCTL_SERVER=daemon.address)
    assert Path("first/figures/c.gif").exists()
    assert Path("rho/sweep.csv").read_text().count("SUCCEEDED") == 3
    assert Path("longer/series.csv").read_text().splitlines()[-1].startswith("1600,400,")


@follows("examples.md")
def test_an_example_is_written_out_and_passes_its_check(blocks, type_in):
    assert "CHECK OK" in type_in(blocks)


@needs("jq")
@follows("simctl.md")
def test_the_reference_of_commands_submits_repeats_and_slices(blocks, type_in):
    assert float(type_in(blocks).splitlines()[-1]) == pytest.approx(1, abs=0.05)
    (line,) = Path().glob("rotating-disc-*-y128/snapshots/ink_000000640.npy")
    assert np.load(line).shape == (256,)


@follows("jobs.md")
def test_jobs_are_swept_chained_and_continued(blocks, type_in):
    type_in(blocks)
    assert Path("discs/sweep.csv").read_text().count("SUCCEEDED") == 6
    assert np.load("second-turn/ink.npy") == pytest.approx(np.load("two-turns/ink.npy"), abs=1e-5)


@follows("checking.md")
def test_the_page_of_checks_makes_references_and_finds_where_runs_part(blocks, type_in):
    output = type_in(blocks)
    assert re.search(r'CHECK OK.*\n +reference "flow"', output)
    assert re.search(r"The runs part by step 30, in stage inverse.c\n.*exit status 1\n.*agree", output, re.DOTALL)
    reference = "references/example-rotating-disc/ink.npy"
    assert np.load(f"examples/{reference}") == pytest.approx(np.load(EXAMPLES / reference), abs=1e-12)


@follows("phase-field.md")
def test_a_phase_field_runs_by_finite_differences(blocks, type_in):
    assert "succeeded" in type_in(blocks, changes={"time.end=10": "time.end=1"})


@follows("profiling.md")
def test_a_job_is_profiled(blocks, type_in):
    assert "Profile" in type_in(blocks)
    assert Path("profiled/trace.json").exists()


@pytest.mark.long
@follows("figures.md")
def test_the_page_of_figures_draws_what_it_says(blocks, type_in):
    type_in(blocks)
    for file in "disc/figures/ink.gif", "paper/ink_000000640.svg", "series/fields.pvd", "series/fields.xdmf":
        assert Path(file).exists()


@needs_mpi
@follows("ranks.md")
def test_ranks_share_a_problem(blocks, type_in):
    assert re.search(r"4, in 2 x 2 blocks.*CHECK OK", type_in(blocks), re.DOTALL)


@follows("server.md", "Starting the daemon")
def test_a_daemon_starts_in_the_foreground(blocks):
    assert "0 running, 0 queued" in follow(blocks)


@follows("server.md", "A shared node", "Many users at once", "Client certificates", "The queue", "Draining")
def test_the_servers_page_leads_from_nothing_to_a_shared_node(blocks, examples):
    computers = ["node", "ada", "bob", "ada", "bob", "ada", "bob", "bob", "ada"]
    output = follow(blocks, computers, {"--ca certificate.pem": "--ca simserve/tls/certificate.pem"})
    assert re.search(r"as ada, an admin\n.*as bob\n.*CHECK OK.*as bob\n.*You are bob", output, re.DOTALL)
    assert Path("disc/ink.png").exists()
    assert Path("tokens.csv").read_text().count("sim_") == 2


@follows("grading.md", "Grading answer files")
def test_answer_files_are_graded(blocks, lab):
    teacher, student = (lab.user(name).variables for name in ("grace", "ada"))
    follow(blocks[:1], **teacher)
    Path("answers").mkdir()
    for copy in "answer.npy", "answers/ada.npy":
        shutil.copy("solution/phi.npy", copy)
    assert "CHECK OK" in follow(blocks[1:2], **student)
    assert re.search(r"ada.*CHECK OK", follow(blocks[2:], **teacher))


@follows("grading.md", "From nothing to exported grades")
def test_the_teachers_guide_leads_from_nothing_to_exported_grades(blocks, device):
    Simctl()("toolkit", "entry") if device == "GPU" else write_entry()
    shutil.make_archive("class/bob", "zip", "entry")
    fewer_steps = {"steps: 1280": "steps: 20", "steps: 1000": "steps: 3"} if device == "CPU" else {}
    output = follow(blocks, ["node", "grace", "student", "grace"], fewer_steps, gpu=device == "GPU")
    assert re.search(r"RANK.*\n +1 +(ada|bob) .*\n +2 +(ada|bob) ", output)
    rows = [line.split(",")[:4] for line in Path("grades.csv").read_text().splitlines()]
    assert rows[1:] == [["ada", "12", "12", "ACCEPTED"], ["bob", "12", "12", "ACCEPTED"]]


@pytest.mark.long
@follows("toolkit.md")
def test_the_toolkits_sample_builds_and_passes(blocks):
    assert "tk_answer: CHECK OK" in follow(blocks)


@follows("clusters.md")
def test_the_cluster_page_leads_from_nothing_to_a_sweep_on_slurm_and_a_worker_by_hand(blocks, examples, slurm, device):
    slurm.wrap("module", f'echo "$@" >{Path.cwd()}/modules')
    site = {"0.0.0.0:7070": "0.0.0.0:7070", "login1:7070": "127.0.0.2:7070", "lab.example.org:7070": "127.0.0.1:7070"}
    site |= {
        '"gpu"': '"main"',
        "cpus: 8": "cpus: 1",
        "gpus: 1": f"gpus: {int(device == 'GPU')}",
        "exit 600": "exit 0.1",
    }
    variables = slurm.variables | {"PATH": f"{BUILD}/bin:{slurm.variables['PATH']}"}
    output = follow(blocks, ["login", "ada", "ada"], site, device == "GPU", slurm.inside, **variables)
    assert Path("discs/sweep.csv").read_text().count("PASSED") == 4
    assert re.search(r"billed to root, account physics\nALLOCATION.*\n1 +JOINED +n\d", output)
    assert Path("modules").read_text() == "load cuda/13\n"
    assert all(part in slurm("scontrol", "show", "job", "1") for part in ["TimeLimit=04:00:00", "MinMemoryNode=32G"])


@needs("grpcurl")
@follows("api.md")
def test_grpcurl_lists_the_api_and_runs_a_job_through_reflection(blocks, lab):
    shutil.copy(lab.certificate, "certificate.pem")
    output = follow(blocks, changes={"lab.example.org:7070": lab.remote}, SIMCTL_TOKEN=lab.token("ada"))
    assert "sim.v1.JobService\n" in output
    assert '"state": "SUCCEEDED"' in output
    (job,) = lab.user("ada").json("list")["jobs"]
    assert job["metrics"]["mean_ink"] == pytest.approx(0.5)
