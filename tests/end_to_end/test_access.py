"""Who may call what. The calls come from the API's descriptors, so a new one fails here until it has its row."""

import importlib
from dataclasses import dataclass
from pathlib import Path

import grpc
import numpy as np
import pytest
from api_client import SMALL_WINDOW, Job, arrays, failure, problem
from contests import SMALL, write_contest, write_entry
from google.protobuf import symbol_database
from harness import BUILD, ENDLESS, contents, wait_until, write_problem
from sim.v1 import array_pb2


def methods_in(package):
    modules = sorted(Path(BUILD, "generated", *package.split(".")).glob("*_pb2.py"))
    files = [importlib.import_module(f"{package}.{module.stem}").DESCRIPTOR for module in modules]
    return [method for file in files for service in file.services_by_name.values() for method in service.methods]


METHODS = {method.name: method for method in methods_in("sim.v1")}


def call(api, method, fields=None):
    """Returns the responses, of a call of any kind."""
    types = symbol_database.Default()
    request = types.GetSymbol(method.input_type.full_name)(**fields or {})
    parse = types.GetSymbol(method.output_type.full_name).FromString
    stub = api.channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}", None, parse)
    return list(stub(iter([request.SerializeToString()]), timeout=120))


def outcome(api, method, fields=None):
    try:
        return "OK " + "".join(map(str, call(api, method, fields)))
    except grpc.RpcError as error:
        return f"{error.code().name} {dict(error.trailing_metadata()).get('sim-reason')}: {error.details()}"


@dataclass
class Belongings:
    done: Job
    running: Job
    group: Job
    array: array_pb2.Array
    entry: str


@pytest.fixture
def adas(lab):
    with lab.api("ada") as ada:
        array = ada.upload(array_pb2.Array(type="FLOAT32", shape=[16, 24]), (0, np.ones(384, "f4").tobytes()))
        *_, last = ada.watch(ada.submit(problem(more='name: "secret"'), request_id="first"))
        call(ada, METHODS["AddReference"], {"name": "secret", "job_id": last.job.id})
        lab.user("ada")("contest", "create", write_contest("secret", 'student: "ada"'))
        lab.user("ada")("contest", "create", write_contest("public"))
        entry = lab.user("ada").json("grade", "public", write_entry(makefile=""), status=1)["id"]
        running = ada.submit(problem(**ENDLESS, more='name: "secret"'))
        lab.simctl.wait_for_steps(running.id)
        return Belongings(last.job, running, ada.submit_group([problem()] * 2, name="secret"), array, entry)


def tries_on(adas):
    """For each call: requests that reach for what is ada's, and how another user's must end."""
    hidden, denied = "NOT_FOUND NOT_FOUND", "PERMISSION_DENIED PERMISSION_DENIED"
    by_id = [({"id": each}, hidden) for each in [adas.done.id, adas.running.id, adas.group.id, adas.entry]]
    with_array = problem()
    with_array.advection.ink.array.CopyFrom(adas.array)
    result = adas.done.fields["ink"]
    forged = problem(ink=f'result {{ job: "{adas.done.id}" array {{ {result} source: "job {adas.done.id}" }} }}')
    problems = [
        with_array,
        forged,
        problem(ink=f'result {{ job: "{adas.done.id}" }}'),
        problem(more='check { reference: "secret" }'),
    ]
    members = [{"problem": each} for each in problems] + [{"problem": problem(), "resumed_from": adas.done.id}]
    box = {"type": "FLOAT32", "shape": [16, 24], "start": [0, 0], "count": [1, 1]}
    contest_problem = problem(
        **SMALL | {"ink": f'array {{ type: FLOAT32 shape: [64, 128] digest: "{result.digest}" }}'}
    )
    own_contest = {"name": "mine", "problem": [{"number": 1, "job_id": adas.done.id}]}
    entry = {"id": adas.entry}

    def on_contests(field, end, **more):
        return [({field: "secret"} | more, hidden), ({field: "public"} | more, end)]

    return {
        "PrepareProblem": [({"problem": contest_problem}, hidden)],
        "CreateContest": [
            ({"contest": own_contest}, hidden),
            ({"contest": own_contest | {"name": "secret"}, "replace": True, "validate_only": True}, "ALREADY_EXISTS"),
        ],
        "GetContest": [({"name": "secret"}, hidden)],
        "ListContests": [({"page_token": "public"}, "OK")],
        "DeleteContest": on_contests("name", denied, force=True),
        "ExtendDeadline": on_contests("contest", denied, student="bob"),
        "GetLeaderboard": on_contests("contest", "OK"),
        "SubmitEntry": [
            ({"header": header | {"file_bytes": 1}, "data": b"x"}, end)
            for header, end in on_contests("contest", denied, student="ada")
        ],
        "GetEntry": [(entry, hidden)],
        "ListEntries": on_contests("contest", "OK") + on_contests("contest", denied, student="ada"),
        "DownloadEntry": [(entry, hidden)],
        "RegradeEntry": [(entry, hidden)],
        "DisqualifyEntry": [(entry | {"reason": "rival"}, hidden)],
        "CheckAnswer": [
            ({"reference": "secret", "fields": {"ink": adas.array}}, hidden),
            ({"reference": "ada/secret", "fields": {"ink": result}}, hidden),
            ({"reference": "ada/secret", "fields": {"ink": adas.array}, "tolerance": 1}, denied),
        ],
        "SubmitJob": [({"problem": each}, hidden) for each in problems]
        + [({"problem": problem(), "request_id": "first"}, "OK")],
        "SubmitGroup": [({"header": {"size": 1}, "members": [member]}, hidden) for member in members],
        "GetJob": by_id,
        "ListJobs": [({}, "OK"), ({"owner": "ada"}, denied), ({"group_id": adas.group.id}, hidden)],
        "CancelJob": by_id,
        "SetPriority": [(fields | {"priority": -1}, end) for fields, end in by_id],
        "ResumeJob": by_id,
        "DeleteJob": [*by_id, ({"id": adas.done.id, "allow_missing": True}, "OK")],
        "WatchJob": by_id,
        "GetPreview": by_id,
        "UploadArray": [({"array": adas.array, "chunk": {"data": bytes(1536)}}, "DATA_LOSS")],
        "DownloadArray": [
            ({"digest": result.digest}, hidden),
            ({"digest": adas.array.digest, "box": box}, hidden),
            ({"digest": result.digest, "owner": "ada"}, denied),
            ({"digest": result.digest, "owner": "bob/../ada"}, denied),
            ({"digest": result.digest.replace(":", ":../ada/")}, "INVALID_ARGUMENT"),
        ],
        "FindArray": [({"digest": adas.array.digest}, "OK")],
        "AddReference": [
            ({"name": "mine", "job_id": adas.done.id}, hidden),
            ({"name": "mine", "fields": {"ink": adas.array}}, hidden),
            ({"name": "mine", "job_id": adas.done.id, "publish": True}, denied),
        ],
        "ListReferences": [({}, "OK"), ({"page_token": "ada/"}, "OK")],
        "RemoveReference": [
            ({"name": "secret"}, hidden),
            ({"name": "secret", "owner": "ada"}, denied),
            ({"name": "../ada/secret"}, "INVALID_ARGUMENT"),
        ],
        "GetStatus": [({}, "OK")],
        "CreateWebLink": [({"start": True}, "FAILED_PRECONDITION WRONG_STATE")],
        "Drain": [({}, denied)],
        "ResumeSlurm": [({}, denied)],
        "AddWorkerToken": [({"name": "mine"}, denied)],
        "ListWorkerTokens": [({}, denied)],
        "RemoveWorkerToken": [({"name": "any"}, denied)],
        "AddUsers": [({"users": [{"name": "eve", "admin": True}]}, denied)],
        "ListUsers": [({}, denied)],
        "UpdateUser": [({"name": name, "admin": True}, denied) for name in ["ada", "bob"]],
        "RenewToken": [({"name": "ada"}, denied), ({"name": "nobody"}, denied)],
        "RevokeUser": [({"name": "ada"}, denied)],
        "RemoveUser": [({"name": "ada", "force": True}, denied)],
    }


def state_of_ada(lab):
    ada = lab.user("ada")
    jobs = [(job["id"], job["state"], job["priority"]) for job in ada.json("list")["jobs"]]
    jobs += [ada.json("contest", "list"), ada.json("entry", "list", "public")]
    return jobs, ada.json("reference", "list"), contents(lab.data / "arrays/ada"), ada.json("status")["caller"]


def test_no_call_works_with_no_a_wrong_or_a_revoked_token(lab, adas):
    old = lab.token("eve", "--admin")
    renewed = lab.simctl.json("user", "token", "eve")["token"]
    lab.simctl("user", "revoke", "eve")
    removed = lab.token("gone", "--admin")
    lab.simctl("user", "remove", "gone")
    wrong = lab.token("ada").replace("sim_", "sim_0")
    before = state_of_ada(lab)
    for token in [None, wrong, old, renewed, removed]:
        with lab.api(token=token) as stranger:
            for name, method in METHODS.items():
                for fields, _ in tries_on(adas)[name]:
                    assert outcome(stranger, method, fields).startswith("UNAUTHENTICATED UNAUTHENTICATED"), name
    assert state_of_ada(lab) == before


def test_no_call_shows_or_changes_what_is_another_users(lab, adas):
    tries = tries_on(adas)
    assert tries.keys() == METHODS.keys()
    before = state_of_ada(lab)
    secrets = ["ada", "secret", "stored: true", adas.done.id, adas.running.id, adas.group.id, adas.entry]
    with lab.api("bob") as bob:
        for name, method in METHODS.items():
            for fields, expected in tries[name]:
                ended = outcome(bob, method, fields)
                assert ended.startswith(expected), (name, fields)
                words = ended.replace('"', " ").split()
                assert expected != "OK" or not [word for word in secrets if word in words or word + "\n" in ended], name
    assert state_of_ada(lab) == before


def test_another_users_job_looks_like_one_that_does_not_exist(lab, adas):
    bob = lab.user("bob")
    for command in ["show", "cancel", "delete", "list"]:
        assert bob.refusal(command, adas.done.id) == bob.refusal(command, "nosuchid").replace("nosuchid", adas.done.id)


def test_no_user_reaches_the_worker_api_or_gains_by_naming_a_worker(lab, adas):
    methods = methods_in("sim.worker.v1")
    assert methods
    for name in [None, "bob", "root"]:
        with lab.api(name) as api:
            ends = {outcome(api, method).split()[0] for method in methods}
            assert ends == {"UNAUTHENTICATED"}
    with lab.api("bob") as bob:
        request = b"\n\x29" + adas.array.digest.encode()
        find = bob.channel.unary_unary("/sim.v1.ArrayService/FindArray")
        assert failure(lambda: find(request, metadata=[("sim-worker", "1")])).startswith("UNAUTHENTICATED")
    with lab.api("ada") as ada:
        assert ada.channel.unary_unary("/sim.v1.ArrayService/FindArray")(request) == b"\x08\x01"


def test_a_stranger_learns_only_whether_the_server_is_healthy(lab):
    with lab.api() as stranger:
        assert stranger.is_serving()
        for path in ["reflection.v1alpha.ServerReflection/ServerReflectionInfo", "health.v1.Health/Watch"]:
            stub = stranger.channel.stream_stream(f"/grpc.{path}")
            assert failure(lambda stub=stub: next(stub(iter([b"\x3a\x00"])))).startswith("UNAUTHENTICATED")


@pytest.mark.parametrize("kind", ["watch", "download", "upload"])
def test_revoking_ends_an_open_stream(lab, kind):
    array = array_pb2.Array(type="FLOAT32", shape=[4 << 20])
    megabytes = [(offset, bytes(1 << 20)) for offset in range(0, 16 << 20, 1 << 20)]

    def revoking_half_way():
        yield {"array": array, "chunk": {"data": megabytes[0][1]}}
        wait_until(lambda: list(lab.data.glob(".drafts/*")))
        lab.simctl("user", "revoke", "ada")
        yield from ({"chunk": {"offset": offset, "data": data}} for offset, data in megabytes[1:])

    with lab.api("ada", *SMALL_WINDOW) as ada:
        if kind == "upload":
            requests = (arrays.UploadArrayRequest(**each) for each in revoking_half_way())
            ended = failure(lambda: ada.call("stream_unary", "ArrayService/UploadArray", requests, array_pb2.Array))
        else:
            stream = (
                ada.watch(ada.submit(problem(**ENDLESS)))
                if kind == "watch"
                else ada.chunks(ada.upload(array, *megabytes))
            )
            next(stream)
            lab.simctl("user", "revoke", "ada")
            ended = failure(lambda: list(stream))
    assert ended == "UNAUTHENTICATED UNAUTHENTICATED: the credentials of ada have been revoked"


def test_an_admin_sees_fetches_and_stops_any_job(lab, adas):
    root = lab.user("root")
    lab.user("bob").detach(write_problem())
    assert [job["owner"] for job in root.json("list")["jobs"]] == ["bob", "ada", "ada", "ada", "ada"]
    assert len(root.json("list", "--user", "ada")["jobs"]) == 4
    assert f"{adas.running.id} (secret) of ada" in root("status").stdout
    root("get", adas.done.id, "--out", "out")
    root("compare", adas.done.id, "out")
    root("cancel", adas.running.id)
    assert root.json("resume", adas.done.id, "--steps", "20")["owner"] == "ada"
    assert "you have no job" in root.refusal("submit", write_problem(ink=f'result {{ job: "{adas.done.id}" }}'))
    root("reference", "remove", "secret", "--user", "ada")


def test_a_reference_checks_its_owners_jobs_and_a_published_one_everyones(lab):
    ada, bob, root = (lab.user(name) for name in ["ada", "bob", "root"])
    job = ada.json("submit", write_problem())["id"]
    ada("reference", "add", "flow", job)
    assert [user.json("submit", "problem.txtpb")["verdict"] for user in [ada, bob]] == ["PASSED", "UNCHECKED"]

    root("reference", "add", "flow", job, "--publish")
    np.save("ink", np.ones((16, 24)))
    bob("reference", "add", "flow", "ink.npy")
    assert bob.json("submit", "problem.txtpb")["verdict"] == "PASSED"
    named = write_problem("named.txtpb", more='check { reference: "flow" }')
    bob("submit", named, status=1)
    assert job not in bob("reference", "list", "--json").stdout
    listed = root.json("reference", "list")["references"]
    assert [each["owner"] for each in listed if each["name"] == "flow"] == ["", "ada", "bob"]

    bob("reference", "remove", "flow")
    assert "only an admin" in bob("reference", "remove", "flow", status=4).stderr
    assert bob.json("submit", named)["verdict"] == "PASSED"


def test_no_name_leads_out_of_its_folder(lab):
    np.save("ink", np.ones((16, 24)))
    ada, root = lab.user("ada"), lab.user("root")
    for name in ["../bob/x", "..", ".replaced", "a/b"]:
        assert "cannot name a reference" in ada.refusal("reference", "add", name, "ink.npy")
        assert "cannot name a reference" in ada.refusal(
            "submit", write_problem(more=f'check {{ reference: "{name}" }}')
        )
        assert "no user" in root.refusal("reference", "remove", "references", "--user", name)
        with lab.api("root") as api:
            assert "cannot name a user" in outcome(api, METHODS["AddUsers"], {"users": [{"name": name}]})
            assert "no user" in outcome(api, METHODS["DownloadArray"], {"owner": name})


def test_users_text_stays_text_for_an_admin(lab):
    nasty = "x\x1b[2J\nuser=root\u202e"
    ada = lab.user("ada", "--full-name", nasty)
    job = ada.detach(write_problem(**ENDLESS), "--sweep", f'name=a,"{nasty}"', "--set", f"name={nasty}")
    root = lab.user("root")
    root("drain", "--reason", nasty)
    commands = [["status"], ["list"], ["list", job], ["show", job], ["user", "list"], ["cancel", job]]
    text = "".join(root(*command).stdout for command in commands) + lab.log.read_text()
    assert r"x\x1b[2J\x0auser=root\u202e" in text
    assert not [part for part in ["\x1b", "\nuser=", "\u202e"] if part in text]
