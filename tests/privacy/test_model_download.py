"""The first `search --semantic` tells the Hub nothing about the user."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import cache_without_models, write

pytest.importorskip("huggingface_hub")
model = pytest.importorskip("vaultkit.services.search.model")

AGENTS = {"harnesses": {"claude-code": {"envVars": {"CLAUDECODE": "*"}}}}
SEARCH = "import sys, vaultkit; vaultkit.Vault(sys.argv[1]).search('fog', semantic=True)"


class Hub(BaseHTTPRequestHandler):
    """Records each request. It serves the list of known agents, and a stub for any file."""

    def do_HEAD(self):
        self.server.requests.append((self.path, str(self.headers)))
        body = json.dumps(AGENTS).encode() if "agent" in self.path else b"stub"
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", model.REVISION)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    do_POST = do_GET


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "before", ["", "import huggingface_hub.constants; "], ids=["alone", "in a program with the Hub"]
)
def test_only_the_files_are_asked_for_and_nobody_is_named(hub, home, before):
    root = write(home / "vault", {"Fog.md": "# Fog\n"})
    switches = ("HF_", "DISABLE_TELEMETRY", "DO_NOT_TRACK")
    env = {name: value for name, value in os.environ.items() if not name.startswith(switches)}
    env |= {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "no_proxy": "127.0.0.1",
        "XDG_CACHE_HOME": str(cache_without_models(home / "cache")),
        "HF_TOKEN": "my-own-token",
        "CLAUDECODE": "1",
    }

    subprocess.run([sys.executable, "-c", before + SEARCH, root], env=env, check=True, timeout=120)

    top = f"/{model.REPOSITORY}/resolve/{model.REVISION}"
    paths, headers = zip(*hub.requests, strict=True)
    assert set(paths) == {f"{top}/{model.TOKENIZER}", f"{top}/{model.WEIGHTS}"}
    for word in ("claude", "agent/", "my-own-token", "authorization"):
        assert word not in "".join(headers).lower()
