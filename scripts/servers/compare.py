"""Runs the suite against the real vLLM and llama.cpp servers on loopback, and prints the scoreboard.

Each server holds one model, so both are started for every model and the boards are added up.
Start it through `scripts/servers/run`, which fetches the servers.
"""

import argparse
import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import tiny_gguf

REPOSITORY = Path(__file__).resolve().parents[2]
SMALL = ["smollm2", "smollm3", "qwen3", "qwen3_training"]
START_SECONDS = 120

# Faults of the pinned vLLM. A run that misses one of them has stopped seeing what it should.
KNOWN_FAULTS = {
    "floats are printed in another form": r"1e-07|\"07",
    "a null description is added to tools": r"description.*null",
}


class DidNotStart(Exception):
    """The server ended before it answered. The message is the end of its log."""


class Chatparity:
    def __init__(self, binary: Path | None, root: Path) -> None:
        if binary is None:
            subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=REPOSITORY, check=True)
            binary = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")) / "release/chatparity"
        self.command = [str(binary), "--root", str(root)]

    def __call__(self, *arguments: str) -> str:
        """Faults, which give status 1, are what we came for."""
        done = subprocess.run(
            [*self.command, *arguments], stdout=subprocess.PIPE, encoding="utf-8", check=False
        )
        if done.returncode not in (0, 1):
            sys.exit(2)
        return done.stdout


def vllm_command(folder: Path, _scratch: Path) -> list[str]:
    return [
        *("vllm-rs", "render", str(folder), "--served-model-name", "model", "--language-model-only"),
        *("--trust-request-chat-template", "--tool-call-parser", "hermes", "--reasoning-parser", "none"),
    ]


def template_of(folder: Path) -> str:
    if (folder / "chat_template.jinja").exists():
        return (folder / "chat_template.jinja").read_text(encoding="utf-8")
    holder = next(
        path for name in ("chat_template", "tokenizer_config") if (path := folder / f"{name}.json").exists()
    )
    return str(json.loads(holder.read_bytes())["chat_template"])


def llama_command(folder: Path, scratch: Path) -> list[str]:
    (scratch / "template.jinja").write_text(template_of(folder), encoding="utf-8")
    tiny_gguf.write(folder, scratch / "model.gguf")
    return [
        *("llama-server", "--model", str(scratch / "model.gguf"), "--offline", "--no-warmup", "--jinja"),
        *("--no-prefill-assistant", "--chat-template-file", str(scratch / "template.jinja")),
    ]


SERVERS = {"vllm": vllm_command, "llama-cpp": llama_command}


def is_up(url: str) -> bool:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/v1/models", timeout=5):
            return True
    except OSError:
        return False


@contextlib.contextmanager
def serving(command: list[str], log: Path) -> Iterator[str]:
    """Yields the URL of a server that lives as long as the block."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    with log.open("wb") as output:
        server = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            env=os.environ | {"HF_HUB_OFFLINE": "1", "VLLM_NO_USAGE_STATS": "1"},
            stdout=output,
            stderr=output,
        )
    try:
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
        while not is_up(url):
            if server.poll() is not None or time.monotonic() > deadline:
                lines = log.read_text(errors="replace").splitlines()
                raise DidNotStart(
                    next((line for line in lines if re.search(r" E |rror", line)), "no reason given")[:200]
                )
            time.sleep(0.05)
        yield url
    finally:
        server.kill()
        server.wait()


def score(chatparity: Chatparity, model: str, scratch: Path) -> str:
    """One model's scoreboard as JSON. A server that will not start with its template is left out."""
    folder = Path(chatparity("engine", "--folder", model).rstrip("\n"))
    engines = ["builtin", "minijinja"]
    with contextlib.ExitStack() as servers:
        for name, command in SERVERS.items():
            try:
                url = servers.enter_context(serving(command(folder, scratch), scratch / f"{name}.log"))
                engines.append(f"{name}:{url}")
            except DidNotStart as reason:
                print(f"{model}: {name} did not start: {reason}", file=sys.stderr)
        return chatparity("scoreboard", model, "--format=json", *(f"--engine={engine}" for engine in engines))


def unmet_expectations(board: str) -> Iterator[str]:
    engines = {engine["name"]: engine for engine in json.loads(board)["engines"]}
    if engines["builtin"]["total"]["faults"]:
        yield "the built-in renderer has faults"
    for name in SERVERS:
        if name not in engines or not engines[name]["total"]["passed"]:
            yield f"{name} passed no trial"
    causes = engines["vllm"]["causes"] if "vllm" in engines else []
    faults = "\n".join(cause["message"] for cause in causes if cause["standing"] == "fault")
    for fault, sign in KNOWN_FAULTS.items():
        if not re.search(sign, faults):
            yield f"vllm no longer shows that {fault}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/servers/run", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("models", nargs="*", default=[], help="names from cases/models.yaml (default: all)")
    choice.add_argument(
        "--small", action="store_true", help="a few models, on which the known faults must show"
    )
    parser.add_argument("--binary", type=Path, help="chatparity itself (default: a release build)")
    parser.add_argument("--root", type=Path, default=REPOSITORY, help="the project folder")
    parser.add_argument("--json", type=Path, help="also write the scoreboard here as JSON")
    parser.add_argument("--html", type=Path, help="also write the scoreboard here as a page")
    arguments = parser.parse_args()
    # So that the servers are stopped on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(2))

    chatparity = Chatparity(arguments.binary, arguments.root)
    trials = chatparity("check", "--list", "*/chat/*").splitlines()
    models = (
        SMALL
        if arguments.small
        else arguments.models or list(dict.fromkeys(id.split("/")[0] for id in trials))
    )
    subprocess.run(["llama-server", "--version"], stdout=sys.stderr, check=True)
    with tempfile.TemporaryDirectory() as name:
        scratch, boards = Path(name), []
        for number, model in enumerate(models, 1):
            print(f"[{number}/{len(models)}] {model}", file=sys.stderr)
            board = scratch / f"{number}.json"
            board.write_text(score(chatparity, model, scratch), encoding="utf-8")
            boards.append(f"--from={board}")
        print(
            chatparity("scoreboard", *boards, *([f"--output={arguments.html}"] if arguments.html else [])),
            end="",
        )
        total = chatparity("scoreboard", *boards, "--format=json")
    if arguments.json:
        arguments.json.write_text(total, encoding="utf-8")
    if arguments.small and (unmet := list(unmet_expectations(total))):
        sys.exit("error: " + "; ".join(unmet))


if __name__ == "__main__":
    main()
