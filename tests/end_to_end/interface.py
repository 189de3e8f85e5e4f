"""What programs may count on: the API's descriptor, the commands' flags and the Python package's names."""

import importlib
import inspect
import re
import subprocess
import tempfile

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet
from harness import BUILD, ROOT

SPECIAL_METHODS = {f"__{name}__" for name in ["contains", "enter", "exit", "getitem", "init", "iter", "len", "setitem"]}


def describe_api(folder=ROOT / "proto"):
    """With the workers' messages, as the data folder stores some."""
    files = sorted(str(path.relative_to(folder)) for path in folder.glob("sim/**/*.proto"))
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(["protoc", f"--descriptor_set_out={out.name}", *files], cwd=folder, check=True)
        return FileDescriptorSet.FromString(out.read())


def _facts_of_enums(enums, scope):
    for enum in enums:
        for value in enum.value:
            yield f"value {scope}.{enum.name}.{value.name} = {value.number}"


def _facts_of_messages(messages, scope):
    for message in messages:
        name = f"{scope}.{message.name}"
        yield f"message {name}" + (" is a map's entry" if message.options.map_entry else "")
        for field in message.field:
            label = "repeated " if field.label == field.LABEL_REPEATED else "optional " * field.proto3_optional
            kind = field.type_name or FieldDescriptorProto.Type.Name(field.type)
            in_oneof = field.HasField("oneof_index") and not field.proto3_optional
            choice = f" in {message.oneof_decl[field.oneof_index].name}" if in_oneof else ""
            yield f"field {name}.{field.name} = {field.number} is {label}{kind}{choice}, {field.json_name} in JSON"
        yield from _facts_of_enums(message.enum_type, name)
        yield from _facts_of_messages(message.nested_type, name)


def facts_of(api):
    """Each is something that the wire, a problem's text or generated code depends on."""
    facts = []
    for file in api.file:
        own = [*_facts_of_messages(file.message_type, file.package), *_facts_of_enums(file.enum_type, file.package)]
        for service in file.service:
            for call in service.method:
                request = "stream " * call.client_streaming + call.input_type
                response = "stream " * call.server_streaming + call.output_type
                own.append(f"rpc {file.package}.{service.name}.{call.name}({request}) returns ({response})")
        facts += [f"{file.name}: {fact}" for fact in own]
    return set(facts)


def _flags_of(program, *command):
    text = subprocess.check_output([BUILD / "bin" / program, *command, "--help"], text=True)
    options, _, commands = text.partition("\nCommands:\n")
    words = " ".join([program, *command])
    yield words
    arguments = re.findall(r"(?m)^  \S", options.partition("\nPositionals:\n")[2].split("\n\n")[0])
    yield from (f"{words} takes argument {place + 1}" for place in range(len(arguments)))
    for flag in re.findall(r"(?m)^  (?:-\w,)?(--[\w-]+)", options):
        yield f"{words} {flag}"
    for name in re.findall(r"(?m)^  (\w+)", commands.split("\n\n")[0]):
        yield from _flags_of(program, *command, name)


def _ways_to_call(function, name):
    parameters = inspect.signature(function).parameters.values()
    variadic = [each for each in parameters if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    needed = [each.name for each in parameters if each.default is each.empty and each not in variadic]
    yield f"{name} needs only ({', '.join(needed)})"
    for place, parameter in enumerate(parameters):
        yield f"{name}({parameter.name})"
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name}) at place {place}"


def _is_public(member):
    return not member.startswith("_") or member in SPECIAL_METHODS


def _names_in(thing, name):
    yield name
    if inspect.isfunction(thing) or inspect.ismethod(thing):
        yield from _ways_to_call(thing, name)
    elif inspect.ismodule(thing):
        for member in thing.__all__:
            yield from _names_in(getattr(thing, member), f"{name}.{member}")
    elif inspect.isclass(thing):
        for base in (each for each in thing.__mro__ if each.__module__.startswith("simserve")):
            attributes = [*re.findall(r"\bself\.(\w+)", inspect.getsource(base)), *inspect.get_annotations(base)]
            for member in filter(_is_public, {*vars(base), *attributes}):
                yield from _names_in(getattr(thing, member, None), f"{name}.{member}")


def present_names():
    flags = {name for program in ["simctl", "simserve", "simworker"] for name in _flags_of(program)}
    return flags | set(_names_in(importlib.import_module("simserve"), "simserve"))
