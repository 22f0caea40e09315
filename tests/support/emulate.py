"""The npm `emulate` server: a Slack and a GitHub written by others, to check our own stand-ins against."""

import json
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import requests
from slack_sdk import WebClient

from tests.support.ports import two_free_ports
from tests.support.requirements import missing

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
PACKAGE = TOOLS / "node_modules" / "emulate"
VERSION = "0.12.2"
HOST = "127.0.0.1"
STARTUP_SECONDS = 30

SLACK_TOKENS = {"bot": "xoxb-emulate-bot", "teammate": "xoxp-teammate", "customer": "xoxp-customer"}
GITHUB_TOKENS = {"owner": "emulate-owner", "customer": "emulate-customer"}
BOT = {"app_id": "A0SWEEP", "bot_id": "B0SWEEP", "bot_user_id": "U0SWEEP"}


class Emulate:
    repo = "acme/app"

    def __enter__(self):
        command = [_find_node(), _find_entry_point(), "start", "--host", HOST, "--service", "slack,github"]
        slack_port, github_port = two_free_ports()
        self.env = {
            "SLACK_BOT_TOKEN": SLACK_TOKENS["bot"],
            "SLACK_API_URL": f"http://{HOST}:{slack_port}/api/",
            "GITHUB_TOKEN": GITHUB_TOKENS["owner"],
            "GITHUB_API_URL": f"http://{HOST}:{github_port}",
        }
        with ExitStack() as stack:
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            (directory / "seed.json").write_text(json.dumps(_seed(slack_port, github_port)))
            log = directory / "emulate.log"
            output = stack.enter_context(log.open("wb"))
            process = stack.enter_context(
                subprocess.Popen([*command, "--seed", "seed.json"], cwd=directory, stdout=output, stderr=output)
            )
            stack.callback(process.kill)
            _wait_until_serving(process, (slack_port, github_port), log)
            self.channel = self.slack("teammate").conversations_create(name="feedback")["channel"]["id"]
            for who in ("bot", "customer"):
                self.slack(who).conversations_join(channel=self.channel)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def slack(self, who):
        """A client for "bot", "teammate" or "customer"."""
        return WebClient(SLACK_TOKENS[who], base_url=self.env["SLACK_API_URL"])

    def github(self, who, method, path, json=None):
        """Call the REST API as "owner" or "customer". An error status raises."""
        if who == "owner":
            return self._request(who, method, path, json)
        # Only collaborators reach a private repository. Emulate works out `author_association` on
        # reading, so a customer who is let in for one call reads as an outsider afterwards.
        membership = f"/repos/{self.repo}/collaborators/{who}"
        self._request("owner", "PUT", membership, {"permission": "pull"})
        try:
            return self._request(who, method, path, json)
        finally:
            self._request("owner", "DELETE", membership)

    def _request(self, who, method, path, body=None):
        headers = {"Authorization": f"Bearer {GITHUB_TOKENS[who]}"}
        url = self.env["GITHUB_API_URL"] + path
        response = requests.request(method, url, json=body, headers=headers, timeout=10)
        response.raise_for_status()
        return response.json() if response.content else None


def _seed(slack_port, github_port):
    owner, name = Emulate.repo.split("/")
    logins = {"owner": owner, "customer": "customer"}
    return {
        "tokens": {token: {"login": logins[who], "scopes": ["repo"]} for who, token in GITHUB_TOKENS.items()},
        "github": {
            "port": github_port,
            "baseUrl": f"http://{HOST}:{github_port}",
            "users": [{"login": login} for login in logins.values()],
            "repos": [{"owner": owner, "name": name, "private": True, "auto_init": True}],
        },
        "slack": {
            "port": slack_port,
            "baseUrl": f"http://{HOST}:{slack_port}",
            "users": [{"name": "teammate"}, {"name": "customer"}],
            # Installing an app is the only way to seed a user with `is_bot`.
            "oauth_apps": [
                {"name": "sweep", "client_id": "1.1", "client_secret": "unused", "redirect_uris": [], **BOT}
            ],
            "tokens": [
                {"token": SLACK_TOKENS["bot"], "type": "bot", "user_id": BOT["bot_user_id"], **BOT},
                *({"token": SLACK_TOKENS[who], "type": "user", "user": who} for who in ("teammate", "customer")),
            ],
        },
    }


def _find_node():
    for node in (shutil.which(TOOLS / "node" / "bin" / "node"), shutil.which("node")):
        if node and int(subprocess.check_output([node, "--version"], text=True)[1:].split(".")[0]) >= 24:
            return node
    return missing("Node 24 or later, in .tools/node or on PATH")


def _find_entry_point():
    manifest = PACKAGE / "package.json"
    if not manifest.exists() or json.loads(manifest.read_bytes())["version"] != VERSION:
        missing(f"emulate {VERSION}: npm install --prefix .tools emulate@{VERSION}")
    return PACKAGE / "dist" / "index.js"


def _wait_until_serving(process, ports, log):
    deadline = time.monotonic() + STARTUP_SECONDS
    while not all(_is_serving(port) for port in ports):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"emulate did not start:\n{log.read_text(errors='replace')}")
        time.sleep(0.05)


def _is_serving(port):
    try:
        # The port opens, and answers 503, before the seed is loaded.
        return requests.get(f"http://{HOST}:{port}/", timeout=5).status_code != 503
    except requests.ConnectionError:
        return False
