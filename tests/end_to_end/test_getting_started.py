"""Examples, completion and man pages."""

import json
import os
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, EXAMPLES, Simctl, write_problem
from sim.v1 import problem_pb2

KINDS = [field.name for field in problem_pb2.Problem.DESCRIPTOR.oneofs_by_name["kind"].fields]


def test_every_example_is_listed_and_is_the_same_problem_with_its_comments():
    simctl = Simctl()
    listed = simctl.json("example")["examples"]
    assert sorted(example["name"] for example in listed) == sorted(path.stem for path in EXAMPLES.glob("*.txtpb"))
    for example in listed:
        assert len(example["summary"]) > 20
        simctl("example", example["name"], "--out", "mine.txtpb", "--force")
        simctl("convert", "mine.txtpb", "mine.json")
        simctl("convert", EXAMPLES / f"{example['name']}.txtpb", "theirs.json")
        assert problem_in("mine.json") == problem_in("theirs.json")


def problem_in(path):
    return json.loads(Path(path).read_text())


def test_each_kind_starts_from_an_example_with_a_reference():
    for kind in KINDS:
        text = Simctl()("example", kind).stdout
        assert f"\n{kind} {{" in text
        assert (EXAMPLES / "references" / re.search(r'check \{ reference: "(.*)"', text)[1]).is_dir()


def test_an_example_explains_its_fields_and_replaces_no_file(simctl):
    simctl("example", "conduction", "--out", "mine.txtpb")
    text = Path("mine.txtpb").read_text()
    assert "# length: The sides of the box, in length. Give this or `spacing`.\ngrid {" in text
    assert re.search(r"# poisson also takes: .*source", text)
    assert "CHECK OK" in simctl("submit", "mine.txtpb").stdout
    assert "mine.txtpb exists" in simctl.refusal("example", "cavity", "--out", "mine.txtpb")
    assert Path("mine.txtpb").read_text() == text
    assert "`simctl example` lists them" in simctl.refusal("example", "../tea")


def bash_offers(line, **variables):
    script = f"""source <(simctl completion bash); COMP_LINE={shlex.quote(line)}; COMP_POINT=${{#COMP_LINE}}
        _simctl; printf '%s\\n' "${{COMPREPLY[@]}}" """
    printed = subprocess.check_output(["bash", "-c", script], env=os.environ | variables, text=True)
    return set(filter(None, printed.splitlines()))


def test_bash_completes_commands_options_values_files_and_jobs(daemon):
    job = daemon.simctl.detach(write_problem("my problem.txtpb", more='name: "$(touch pwned)"'))
    Path("my folder").mkdir()
    for line, expected in {
        "simctl re": {"reference", "regrade", "render", "resume"},
        "simctl --json reference a": {"add"},
        "simctl submit --de": {"--detach", "--device"},
        "simctl submit x --device ": {"auto", "cpu", "gpu"},
        "simctl get x --format=v": {"vtk"},
        "simctl submit --no-check my": {"my problem.txtpb", "my folder"},
        "simctl submit --out my\\ ": {"my folder"},
        "simctl submit x --set time.st": {"time.step=", "time.steps="},
        "simctl example ro": {"rotating-disc"},
        "simctl completion ": {"bash", "zsh"},
        f"simctl --server {daemon.address} cancel ": {job},
        "simctl cancel ": set(),
    }.items():
        assert bash_offers(line) == expected, line
    assert bash_offers("simctl watch ", SIMCTL_SERVER="local") == set()
    assert not Path("home").exists()
    assert not Path("pwned").exists()


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is missing")
def test_zsh_completes_at_its_prompt():
    Path("my problem.txtpb").touch()
    Path(".zshrc").write_text(
        f"fpath=({BUILD}/share/zsh/site-functions $fpath); autoload compinit; compinit -u -D; PS1=ready\n"
        "report() { print -r -- $BUFFER > typed; exit }; zle -N report; bindkey '^X' report\n"
    )
    keyboard, terminal = pty.openpty()
    environment = os.environ | {"ZDOTDIR": ".", "TERM": "xterm", "skip_global_compinit": "1"}
    with subprocess.Popen(["setsid", "-cw", "zsh", "-i"], env=environment, stdin=terminal, stdout=terminal) as shell:
        while b"ready" not in os.read(keyboard, 1000):
            pass
        os.write(keyboard, b"simctl subm\tmy\t--dev\tg\t--format=h\t--set gr\tce\t\x18")
        shell.wait(60)
    os.close(keyboard)
    os.close(terminal)
    assert (
        Path("typed").read_text() == "simctl submit my\\ problem.txtpb --device gpu --format=hdf5 --set grid.cells=\n"
    )


@pytest.mark.skipif(not shutil.which("groff"), reason="man is missing")
def test_each_program_and_command_has_a_sound_man_page():
    def manual(*words):
        environment = os.environ | {"MANWIDTH": "200", "MANPATH": ""}
        done = subprocess.run(
            ["man", "--warnings", *words], env=environment, capture_output=True, text=True, check=True
        )
        assert done.stderr == ""
        return done.stdout

    for words in ["simctl"], ["simserve"], ["simworker"], ["simctl", "submit"], ["simctl", "reference", "add"]:
        options = re.findall(
            r"^  (?:-h,)?(--[a-z-]+)", subprocess.check_output([*words, "--help"], text=True), re.MULTILINE
        )
        page = manual("-".join(words))
        assert [option for option in options if option not in page] == []
        assert len(options) > 2
    assert "simctl submit flow.txtpb --set 'grid.cells=[512,512]'" in manual("simctl", "submit")
    commands = re.findall(r"^  ([a-z]+)  ", Simctl()("--help").stdout, re.MULTILINE)
    assert len(commands) > 20
    assert [name for name in commands if not (BUILD / f"share/man/man1/simctl-{name}.1").exists()] == []
