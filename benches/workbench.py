"""What the sections need: the programs, the reference Python, models and data. Each is made on first use."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from conversations import FEW_ROUNDS, Json, Writer
from measure import Command, run

BENCHES = Path(__file__).resolve().parent
ROOT = BENCHES.parent


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def build(*arguments: str | Path, name: str) -> Path:
    say(f"building {name}")
    command: Command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics", *arguments]
    messages = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    built = (message for message in map(json.loads, messages) if message.get("executable"))
    return next(Path(message["executable"]) for message in built if message["target"]["name"] == name)


@dataclass
class Workbench:
    folder: Path
    given_binary: Path | None
    given_python: Path | None
    tokenizer_model: str
    data_file: Path | None
    scale: float
    whole: bool

    @cached_property
    def binary(self) -> Path:
        return self.given_binary or build("--bin", "chatparity", name="chatparity")

    @cached_property
    def library(self) -> Path:
        return build("--bench", "library", name="library")

    @cached_property
    def trial_runner(self) -> Path:
        return build("--test", "trials", name="trials")

    @cached_property
    def rust_peers(self) -> Path:
        manifest, target = BENCHES / "peers/Cargo.toml", self.folder / "peers"
        return build("--locked", "--manifest-path", manifest, "--target-dir", target, name="chatparity-peers")

    @cached_property
    def python(self) -> Path:
        if self.given_python:
            return self.given_python
        say("setting up Python")
        python = self.folder / "python/bin/python"
        run([sys.executable, "-m", "venv", self.folder / "python"])
        run([python, "-m", "pip", "install", "-r", ROOT / "scripts/reference/requirements-torch.txt"])
        return python

    @cached_property
    def light_python(self) -> Path:
        """Without torch, which would slow Transformers' start and so flatter us."""
        say("setting up Python without torch")
        python = self.folder / "light-python/bin/python"
        run([sys.executable, "-m", "venv", self.folder / "light-python"])
        run([python, "-m", "pip", "install", "pyarrow", "-r", ROOT / "scripts/reference/requirements.txt"])
        return python

    def peer(self, job: str, *arguments: str | Path) -> Command:
        return [
            self.python if job == "probes" else self.light_python,
            BENCHES / "python_peers.py",
            job,
            *arguments,
        ]

    @cached_property
    def templates(self) -> Path:
        """The folder of TRL's templates."""
        find = "import importlib.util; print(importlib.util.find_spec('trl').origin)"
        return Path(run([self.python, "-c", find]).stdout.decode().strip()).parent / "chat_templates"

    @cached_property
    def tokenizer(self) -> Path:
        """The folder of the model whose tokenizer is used. Its weights are not fetched."""
        if Path(self.tokenizer_model).is_dir():
            return Path(self.tokenizer_model)
        download = "snapshot_download(sys.argv[1], allow_patterns=sys.argv[2:])"
        fetch = f"import sys, huggingface_hub; print(huggingface_hub.{download})"
        files = ["tokenizer*.json", "special_tokens_map.json", "chat_template.*"]
        return Path(
            run([self.light_python, "-c", fetch, self.tokenizer_model, *files]).stdout.decode().strip()
        )

    def model(self, template: str) -> Path:
        """A folder with the tokenizer and one of TRL's templates."""
        folder = self.folder / "models" / template
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("tokenizer.json", "tokenizer_config.json"):
            shutil.copyfile(self.tokenizer / name, folder / name)
        shutil.copyfile(self.templates / f"{template}.jinja", folder / "chat_template.jinja")
        return folder

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def writer(self) -> Writer:
        return Writer(self.tokenizer / "tokenizer.json", seed=1)

    def data_set(self, count: int, rounds: range = FEW_ROUNDS) -> list[Json]:
        """The first rows of the user's data, or else generated ones."""
        return self.given_rows[:count] if self.data_file else self.writer().data_set(count, rounds)

    @cached_property
    def given_rows(self) -> list[Json]:
        assert self.data_file
        text = self.data_file.read_text(encoding="utf-8-sig").lstrip()
        is_array = text.startswith("[")
        rows = (
            json.loads(text) if is_array else (json.loads(line) for line in text.split("\n") if line.strip())
        )
        converted = run([self.library, "convert", self.save("given.jsonl", rows)])
        return [json.loads(line) for line in converted.stdout.splitlines()]

    def save(self, name: str, rows: Iterable[Json]) -> Path:
        with (self.folder / name).open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        return self.folder / name
