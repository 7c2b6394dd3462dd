"""Runs the suite against the real vLLM and llama.cpp servers on loopback, and prints the scoreboard.

Each server holds one model, so both are started for every model and the boards are added up.
Start it through `scripts/servers/run`, which fetches the servers. Their faults do not fail the run;
it fails if a server passes nothing, or if a known fault goes unseen.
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
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import tiny_gguf

REPOSITORY = Path(__file__).resolve().parents[2]
START_SECONDS = 120
POLL_SECONDS = 0.05

# Trials on which the pinned vLLM is at fault. A run that passes one has stopped seeing what it should.
KNOWN_FAULTS = {
    "qwen3/numbers/floats": "it prints 1e-07 as 1e-7",
    "qwen3/schemas/sparse[prompt]": "it adds a null description to tools",
    "gemma4_training/unicode/python-white-space": "it trims other white space than Python",
    "gemma4_training/arguments/every-type": "it cannot assign to a namespace in a generation block",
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


class Server:
    """Lives as long as its `with` block. Some cases abort vllm-rs, so it is restarted on its port."""

    def __init__(self, command: list[str], log: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            port = placeholder.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.command = [*command, "--host", "127.0.0.1", "--port", str(port)]
        self.log = log
        self.finished = threading.Event()
        self.keeper = threading.Thread(target=self.keep_running)

    def start(self) -> None:
        quiet = {"HF_HUB_OFFLINE": "1", "VLLM_NO_USAGE_STATS": "1", "RUST_BACKTRACE": "0"}
        with self.log.open("wb") as output:
            self.process = subprocess.Popen(
                self.command, env=os.environ | quiet, stdout=output, stderr=output
            )

    def keep_running(self) -> None:
        while not self.finished.wait(POLL_SECONDS):
            if self.process.poll() is not None:
                self.start()

    def __enter__(self) -> str:
        self.start()
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_up(self.url):
                if self.process.poll() is not None or time.monotonic() > deadline:
                    lines = self.log.read_text(errors="replace").splitlines()
                    complaints = (line for line in lines if re.search(r" E |rror", line))
                    raise DidNotStart(next(complaints, "no reason given")[:200])
                time.sleep(POLL_SECONDS)
        except BaseException:
            self.stop()
            raise
        self.keeper.start()
        return self.url

    def __exit__(self, *_: object) -> None:
        self.finished.set()
        self.keeper.join()
        self.stop()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def score(chatparity: Chatparity, model: str, scratch: Path) -> str:
    """One model's scoreboard as JSON. A server that will not start with its template is left out."""
    folder = Path(chatparity("engine", "--folder", model).rstrip("\n"))
    engines = ["builtin", "minijinja"]
    with contextlib.ExitStack() as servers:
        for name, command in SERVERS.items():
            try:
                url = servers.enter_context(Server(command(folder, scratch), scratch / f"{name}.log"))
                engines.append(f"{name}:{url}")
            except DidNotStart as reason:
                print(f"{model}: {name} did not start: {reason}", file=sys.stderr)
        return chatparity("scoreboard", model, "--format=json", *(f"--engine={engine}" for engine in engines))


def model_of(trial: str) -> str:
    return trial.split("/")[0]


def unmet_expectations(board: str, models: list[str]) -> Iterator[str]:
    engines = {engine["name"]: engine for engine in json.loads(board)["engines"]}
    if engines["builtin"]["total"]["faults"]:
        yield "the built-in renderer has faults"
    for name in SERVERS:
        if name not in engines or not engines[name]["total"]["passed"]:
            yield f"{name} passed no trial"
    causes = engines["vllm"]["causes"] if "vllm" in engines else []
    faults = {trial for cause in causes if cause["standing"] == "fault" for trial in cause["trials"]}
    for trial, fault in KNOWN_FAULTS.items():
        if model_of(trial) in models and trial not in faults:
            yield f"{trial} no longer shows vLLM's fault: {fault}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/servers/run", description=__doc__)
    parser.add_argument("models", nargs="*", help="names from cases/models.yaml (default: all)")
    parser.add_argument("--binary", type=Path, help="chatparity itself (default: a release build)")
    parser.add_argument("--root", type=Path, default=REPOSITORY, help="the project folder")
    parser.add_argument("--json", type=Path, help="also write the scoreboard here as JSON")
    parser.add_argument("--html", type=Path, help="also write the scoreboard here as a page")
    arguments = parser.parse_args()
    # So that the servers are stopped on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(2))

    chatparity = Chatparity(arguments.binary, arguments.root)
    models = arguments.models or list(
        dict.fromkeys(map(model_of, chatparity("check", "--list", "*/chat/*").splitlines()))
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
    if unmet := list(unmet_expectations(total, models)):
        sys.exit("error: " + "; ".join(unmet))


if __name__ == "__main__":
    main()
