"""Which server to use, and how to prove who we are, as `simctl login` has stored it."""

import dataclasses
import hashlib
import json
import os
import re
import socket
import ssl
from pathlib import Path
from typing import Any

import grpc

from simserve.errors import AccessDenied, InvalidInput, Unreachable

LOCAL = "local"
_OWN_NAME = "simserve"
_OWN_NAME_IN_DER = b"\x82\x08" + _OWN_NAME.encode()
_TOKEN = re.compile(r"sim_[0-9a-f]{40}(?:_([0-9a-f]{32}))?")
_CERTIFICATE = re.compile(f"{ssl.PEM_HEADER}.*?{ssl.PEM_FOOTER}", re.DOTALL)
_CONNECT_SECONDS = 10


@dataclasses.dataclass(frozen=True)
class Login:
    address: str
    token: str = dataclasses.field(default="", repr=False)
    authority: str = ""  # the certificates to trust, in PEM
    certificate_file: str = ""
    key_file: str = ""

    @property
    def is_tcp(self) -> bool:
        return self.address != LOCAL and not self.address.startswith("unix:")

    @property
    def has_credentials(self) -> bool:
        return bool(self.token or self.certificate_file)

    def tls(self) -> tuple[grpc.ChannelCredentials, str]:
        """With the name to expect of the server, if that is not the address's."""
        roots, name = self.authority, ""
        pin = self.token[45:]
        if first := _CERTIFICATE.search(roots):
            name = _OWN_NAME if _OWN_NAME_IN_DER in ssl.PEM_cert_to_DER_cert(first[0]) else ""
        elif pin:
            roots, name = _pinned_certificate(self.address, pin)
        identity = (
            [read_bytes(self.key_file or self.certificate_file), read_bytes(self.certificate_file)]
            if self.certificate_file
            else []
        )
        credentials = grpc.ssl_channel_credentials(roots.encode() or None, *identity)
        if self.token:
            credentials = grpc.composite_channel_credentials(
                credentials, grpc.access_token_call_credentials(self.token)
            )
        return credentials, name


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InvalidInput(f"{os.fspath(path)}: {error.strerror}", "FILE_ERROR") from None


def find_login(address: str | None, token: str | None, ca_file: str | os.PathLike[str] | None) -> Login:
    """What is not given comes from simctl's variables, and then from its logins."""
    current, saved = _read_logins()
    address = address or os.environ.get("SIMCTL_SERVER") or current or LOCAL
    login = saved.get(address, Login(address))
    if not login.is_tcp:
        return login
    if not re.fullmatch(r"[^/]+:\d{1,5}", address):
        raise InvalidInput(f"{address!r} is not an address: expected unix:PATH, HOST:PORT or local")
    if token := token or os.environ.get("SIMCTL_TOKEN"):
        login = dataclasses.replace(login, token=re.sub(r"[^!-~]", "", token))
        if not _TOKEN.fullmatch(login.token):
            raise InvalidInput("this is not a whole token: expected sim_ and 40 or 73 more characters")
    if ca_file := ca_file or os.environ.get("SIMCTL_CA_FILE"):
        certificates = _CERTIFICATE.findall(read_bytes(ca_file).decode("ascii", "replace"))
        if not certificates:
            raise InvalidInput(f"{os.fspath(ca_file)}: it has no certificate in PEM")
        login = dataclasses.replace(login, authority="\n".join(certificates) + "\n")
    return login


def _read_logins() -> tuple[str, dict[str, Login]]:
    file = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "simserve/logins.json"
    text = read_bytes(file) if file.exists() else b""
    try:
        logins = json.loads(text or "{}")
        names = [field.name for field in dataclasses.fields(Login)[1:]]
        return logins.get("current", ""), {
            address: Login(address, **{name: login.get(name, "") for name in names})
            for address, login in logins.get("servers", {}).items()
        }
    except (ValueError, AttributeError):
        raise InvalidInput(f"{file}: it is damaged; remove it, and run `simctl login` again") from None


def _pinned_certificate(address: str, pin: str) -> tuple[str, str]:
    """The certificate whose fingerprint is in the token, and a name that it is valid for."""
    host, port = address.rsplit(":", 1)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE  # the fingerprint decides

    def shake_hands() -> ssl.SSLSocket:
        return context.wrap_socket(socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS))

    try:
        with shake_hands() as link:
            shown = link.getpeercert(binary_form=True) or b""
        if not hashlib.sha256(shown).hexdigest().startswith(pin):
            raise AccessDenied(
                f"the token is for a server with another certificate than {address}, so it was not sent; check the "
                "address, or ask the admin whether the certificate has changed"
            )
        if _OWN_NAME_IN_DER in shown:
            return ssl.DER_cert_to_PEM_cert(shown), _OWN_NAME
        # Python tells the names only of a certificate that it has verified.
        context.load_verify_locations(cadata=shown)
        context.verify_mode = ssl.CERT_REQUIRED
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        with shake_hands() as link:
            details: Any = link.getpeercert()
    except OSError as error:
        raise Unreachable(f"no TLS connection: {error}") from None
    names = [name for kind, name in details.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    names += [name for part in details["subject"] for kind, name in part if kind == "commonName"]
    return ssl.DER_cert_to_PEM_cert(shown), names[0].replace("*", "x") if names else ""
