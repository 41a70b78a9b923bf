import json
import re
import subprocess
import sys
import urllib.error
import urllib.request

import numpy as np
import pytest
from fixtures import HOSTILE, cracked_concrete, save, sound_concrete

import cracktrace


@pytest.fixture
def results(tmp_path):
    """a.png has two traced cracks and a missed one below them; the other photo has none."""
    photos, masks, strokes = zip(
        *(cracked_concrete(seed, (160, 400), 3 + seed) for seed in (1, 2, 3)), strict=True
    )
    save(tmp_path / "in/a.png", np.vstack(photos))
    save(tmp_path / "masks/a.png", np.vstack([*masks[:2], np.zeros_like(masks[2])]))
    save(tmp_path / "in" / HOSTILE, sound_concrete())
    save(tmp_path / "masks" / HOSTILE, np.zeros((120, 160), bool))
    cracktrace.inspect_files(
        tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks", standard="ltpp"
    )
    return tmp_path / "out", [np.add(s.points_xy, (0, 160 * n)) for n, s in enumerate(strokes)]


class Server:
    def __init__(self, folder, *options):
        command = [sys.executable, "-m", "cracktrace", "review", folder, *options]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.address = re.search(r"http://\S+", self.process.stderr.readline())[0]

    def ask(self, path, body=None, **headers):
        headers = {"Content-Type": "application/json"} | {
            k.replace("_", "-"): v for k, v in headers.items()
        }
        request = urllib.request.Request(
            self.address + path, body and json.dumps(body).encode(), headers
        )
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request
            ) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read()


@pytest.fixture
def serve():
    servers = []
    yield lambda *arguments: servers.append(Server(*arguments)) or servers[-1]
    for server in servers:
        server.process.kill()
        server.process.communicate()
