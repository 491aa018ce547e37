"""A real `kaiki serve`, with a temporary folder of its own."""

import http.client
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

KAIKI = Path(sys.executable).with_name("kaiki")


class Server:
    def __init__(self, folder, options=("--no-open",), **environment):
        self.temporary = folder
        self.process = subprocess.Popen(
            [KAIKI, "serve", "--lang", "en", *options],
            env=os.environ | {"TMPDIR": str(folder), **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        greeting = self.process.stdout.readline()
        assert "ready" in greeting, greeting + self.process.stdout.read()
        self.address = self.process.stdout.readline().strip()
        parts = urlsplit(self.address)
        self.port, self.token = parts.port, parse_qs(parts.query)["token"][0]

    def stop(self):
        """What it printed after its address."""
        self.process.terminate()
        return self.process.communicate(timeout=20)[0]

    def stored(self):
        return [path for path in self.temporary.rglob("*") if path.is_file()]

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def request(self, method, path, body=None, **headers):
        """A header that is None is left out. The response has its `body`."""
        headers = {"X-Kaiki-Token": self.token} | {k.replace("_", "-"): headers[k] for k in headers}
        connection = self.connect()
        connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def ask(self, name, request):
        """The last event: a result or a refusal."""
        body = request if isinstance(request, bytes) else json.dumps(request)
        response = self.request("POST", f"/api/{name}", body)
        assert response.status == 200
        return json.loads(response.body.splitlines()[-1])

    def upload(self, name, content):
        return self.ask(f"uploads?name={quote(name, safe='')}", content)["result"]

    def download(self, name, request):
        return self.request("GET", f"/api/files/{self.ask(name, request)['result']}").body
