"""The web page's routes, without a browser."""

import http.client
import json
import re
import ssl
from urllib.parse import urlencode, urlsplit

from harness import DEADLINE_SECONDS

WEB = 'web: "127.0.0.1:0"\n'
OPEN_WEB = WEB + "insecure_loopback: true\n"


class Site:
    def __init__(self, daemon, secret=None, certificate=()):
        self.url = re.search(r"the web page is at (\S+)", daemon.log.read_text())[1]
        self.secret = secret
        self.tls = ssl.create_default_context(cafile=daemon.certificate) if "https" in self.url else None
        if certificate:
            self.tls.load_cert_chain(*certificate)

    def connect(self):
        address = urlsplit(self.url).netloc
        if self.tls:
            return http.client.HTTPSConnection(address, context=self.tls, timeout=DEADLINE_SECONDS)
        return http.client.HTTPConnection(address, timeout=DEADLINE_SECONDS)

    def fetch(self, path, method="GET", body=None, **headers):
        """Returns the status and the text."""
        connection = self.connect()
        try:
            connection.request(
                method, path, body, headers | ({"Authorization": f"Bearer {self.secret}"} if self.secret else {})
            )
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def call(self, name, status=200, /, **fields):
        found, text = self.fetch(f"/v1/{name}?{urlencode(fields)}")
        assert found == status, text
        return json.loads(text)


def link_for(simctl, *arguments):
    return simctl.json("web", "--no-browser", *arguments)["url"]


def ticket_for(simctl):
    return link_for(simctl).split("ticket=")[1]
