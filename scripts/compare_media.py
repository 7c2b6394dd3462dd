"""Compares `chatparity encode` with Transformers' processors on made-up media, value by value.

Run it with the Python of an environment that has scripts/reference/requirements-torch.txt.
"""

import argparse
import dataclasses
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import sample_media
import soundfile
import torch
import transformers
from numpy.random import Generator as Random
from numpy.typing import NDArray
from PIL import Image

from reference import media

Json = dict[str, Any]

ROOT = Path(__file__).parent.parent
STAND_IN = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
# Conversations in one run of `encode`. One of SmolVLM's can take 200 MB of disk.
BATCH = 4


def random_size(random: Random) -> tuple[int, int]:
    """A third are extreme, and some fall on the ties of Qwen's rounding."""
    long = int(np.exp(random.uniform(np.log(16), np.log(1400))))
    if random.random() < 0.15:
        long = long // 28 * 28 + 14
    ratio = np.exp(random.uniform(np.log(4), np.log(200))) if random.random() < 0.33 else random.uniform(1, 4)
    short = int(np.ceil(long / ratio))
    return (long, short) if random.random() < 0.5 else (short, long)


def make_png(random: Random, stem: Path) -> Path:
    image = Image.fromarray(sample_media.scene(random, *random_size(random), channels=4))
    mode = random.choice(["RGB", "RGB", "RGB", "RGBA", "L", "LA", "1", "P"])
    image = image.quantize(64) if mode == "P" else image.convert(mode)
    image.save(path := stem.with_suffix(".png"), exif=sample_media.turned(int(random.integers(1, 9))))
    return path


def make_jpeg(random: Random, stem: Path) -> Path:
    image = Image.fromarray(sample_media.scene(random, *random_size(random)))
    image.convert(random.choice(["RGB", "RGB", "RGB", "L", "CMYK"])).save(
        path := stem.with_suffix(".jpg"),
        exif=sample_media.turned(int(random.integers(1, 9))),
        quality=int(random.integers(60, 96)),
        subsampling=int(random.integers(3)),
        progressive=bool(random.integers(2)),
    )
    return path


def make_video(random: Random, stem: Path) -> Path:
    width, height = (int(side) * 2 for side in random.integers(4, 130, 2))
    suffix, codec = [(".mp4", "libx264"), (".avi", "mpeg4")][random.integers(2)]
    rate = str(random.choice(["2", "5", "12", "25", "30000/1001"]))
    first, path = sample_media.scene(random, width, height), stem.with_suffix(suffix)
    sample_media.write_video(path, first, int(random.integers(2, 40)), rate, "-c:v", codec)
    return path


def sound_maker(rates: list[int], suffixes: list[str], channels: int) -> Callable[[Random, Path], Path]:
    def make(random: Random, stem: Path) -> Path:
        rate, path = int(random.choice(rates)), stem.with_suffix(random.choice(suffixes))
        samples = int(rate * np.exp(random.uniform(np.log(0.01), np.log(45))))
        soundfile.write(path, sample_media.sound(random, samples, rate, channels), rate)
        return path

    return make


@dataclasses.dataclass(frozen=True)
class Input:
    """A kind of file, and how far its values may lie from Transformers'."""

    name: str
    kind: str
    make: Callable[[Random, Path], Path]
    limit: float
    # The part of `--size` that it gets.
    share: float = 1


PNG = Input("PNG", "image", make_png, limit=2)
JPEG = Input("JPEG", "image", make_jpeg, limit=2, share=0.2)
VIDEO = Input("video", "video", make_video, limit=np.inf)
WAV = Input("16 kHz mono WAV", "audio", sound_maker([16_000], [".wav"], 1), limit=1e-3)
COMPRESSED = Input("16 kHz FLAC, MP3", "audio", sound_maker([16_000], [".flac", ".mp3"], 2), np.inf, 0.2)
RESAMPLED = Input(
    "resampled", "audio", sound_maker([8_000, 22_050, 44_100, 48_000], [".wav", ".mp3"], 2), np.inf, 0.2
)
INPUTS = {
    "smolvlm": [PNG, JPEG],
    "smolvlm2": [PNG, JPEG],
    "qwen2-vl": [PNG, JPEG, VIDEO],
    "qwen2.5-vl": [PNG, JPEG, VIDEO],
    "gemma3-vision": [PNG, JPEG],
    "qwen2-audio": [WAV, COMPRESSED, RESAMPLED],
}
SUFFIXES = {"image": ".png .jpg .jpeg .webp .gif", "video": ".mp4 .avi .mov", "audio": ".wav .flac .mp3 .ogg"}


def build_model(name: str, folder: Path) -> Path:
    """A whole model folder: settings from cases/models/ over the stand-in tokenizer, or SmolVLM's own."""
    if name == "smolvlm":
        processor = transformers.AutoProcessor.from_pretrained(SMOLVLM)
        # Its own template has no generation blocks, so every mask would be empty.
        processor.chat_template = (ROOT / "cases/models/smolvlm2/chat_template.jinja").read_text()
        processor.save_pretrained(folder)
        return folder
    source = ROOT / "cases/models" / name
    tokens = json.loads((source / "tokenizer_config.json").read_text())
    transformers.AutoTokenizer.from_pretrained(STAND_IN, **tokens).save_pretrained(folder)
    shutil.copytree(
        source, folder, ignore=shutil.ignore_patterns("tokenizer_config.json"), dirs_exist_ok=True
    )
    return folder


def conversation(kind: str, files: list[Path]) -> list[Json]:
    """Two files in the first turn, and one in each later turn."""
    parts = [{"type": kind, kind: str(file)} for file in files]
    messages: list[Json] = []
    for turn, attached in enumerate([parts[:2], *([part] for part in parts[2:])]):
        question = [*attached[:1], {"type": "text", "text": f"Et ça, n° {turn}?"}, *attached[1:]]
        messages.append({"role": "user", "content": question})
        messages.append({"role": "assistant", "content": [{"type": "text", "text": "波浪 and boxes."}]})
    return messages


def encode(
    binary: Path, model: Path, conversations: list[list[Json]], folder: Path, *options: str
) -> list[Json]:
    data, output = folder / "data.jsonl", folder / "rows.jsonl"
    shutil.rmtree(output.with_suffix(".features"), ignore_errors=True)
    data.write_text("".join(json.dumps({"messages": messages}) + "\n" for messages in conversations))
    command = [binary, "encode", data, "-m", model, "-o", output, "--labels", "assistant", *options]
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(run.stdout + run.stderr)
    return [json.loads(line) for line in output.read_text().splitlines()]


def tensors_of(row: Json, folder: Path) -> dict[str, NDArray[Any]]:
    """Joins a row's files as a collator would. Idefics3's first axis is the batch."""
    items = [safetensors.numpy.load_file(folder / file) for file in row["features"]]
    axis = int("pixel_attention_mask" in items[0])
    return {name: np.concatenate([item[name] for item in items], axis) for name in items[0]}


@dataclasses.dataclass
class Tally:
    """What one model did on one kind of input. Pixels count in levels."""

    files: int = 0
    largest: float = 0
    total: float = 0
    values: int = 0
    faults: list[str] = dataclasses.field(default_factory=list)

    def add(self, processor: Any, messages: list[Json], row: Json, folder: Path) -> None:
        expected = media.process(processor, messages, {}, masks=True)
        wanted = {name: tensor for name, tensor in expected.items() if name not in media.TEXT_FIELDS}
        found = tensors_of(row, folder)
        exact = {
            "input_ids": (row["input_ids"], expected["input_ids"][0]),
            "masks": ([label != -100 for label in row["labels"]], expected["assistant_masks"][0]),
            "types": (row["mm_token_type_ids"], media.token_types(expected)),
            "names": (sorted(found), sorted(wanted)),
        }
        for name in wanted.keys() & found.keys():
            ours, theirs = found[name], wanted[name]
            if name.startswith(("pixel_values", "input_features")) and ours.shape == theirs.shape:
                self.measure(np.abs(ours - theirs), processor, name)
            else:
                exact[name] = (ours, theirs)
        files = [Path(holder[key]).name for holder, key in media.addresses(messages)]
        self.files += len(files)
        self.faults += [
            f"{name} differ on {files}" for name, pair in exact.items() if not np.array_equal(*pair)
        ]

    def measure(self, distance: NDArray[np.float32], processor: Any, name: str) -> None:
        unit = media.level(processor, name) if name.startswith("pixel_values") else 1
        self.largest = float(np.maximum(self.largest, distance.max() / unit))
        self.total += float(distance.sum(dtype=np.float64)) / unit
        self.values += distance.size


def compare(binary: Path, model: Path, kind: str, files: list[Path], folder: Path, per_row: int) -> Tally:
    tally = Tally()
    rows = [conversation(kind, files[start : start + per_row]) for start in range(0, len(files), per_row)]
    for start in range(0, len(rows), BATCH):
        batch = rows[start : start + BATCH]
        for messages, row in zip(
            batch, encode(binary, model, batch, folder, "--allow", "media-truncated"), strict=True
        ):
            tally.add(media.load_processor(str(model)), messages, row, folder)
    return tally


def given_files(folder: Path, kind: str) -> list[Path]:
    return sorted(
        file.resolve() for file in folder.iterdir() if file.suffix.lower() in SUFFIXES[kind].split()
    )


def compare_all(arguments: argparse.Namespace, name: str, model: Path, folder: Path) -> bool:
    passed = True
    for index, source in enumerate(INPUTS[name]):
        if arguments.files is None:
            random = np.random.default_rng([arguments.seed, list(INPUTS).index(name), index])
            count = max(1, round(arguments.size * source.share))
            files = [source.make(random, folder / f"{index}-{number}") for number in range(count)]
            tally = compare(arguments.binary, model, source.kind, files, folder, per_row=3)
            if not tally.largest <= source.limit * 1.001:
                tally.faults.append(f"values differ by more than {source.limit}")
        elif index == 0 or source.kind != INPUTS[name][0].kind:
            files = given_files(arguments.files, source.kind)
            tally = compare(arguments.binary, model, source.kind, files, folder, 1 if source is VIDEO else 3)
        else:
            continue
        label, mean = source.kind if arguments.files else source.name, tally.total / max(1, tally.values)
        print(f"{name:14} {label:17} {tally.files:4} files   largest {tally.largest:<9.3g} mean {mean:.2g}")
        print("".join(f"  FAULT: {fault}\n" for fault in tally.faults), end="", flush=True)
        passed &= not tally.faults
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/chatparity")
    parser.add_argument("--size", type=int, default=200, help="files for each model and main kind of input")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--models", nargs="+", choices=list(INPUTS), default=list(INPUTS))
    parser.add_argument(
        "--files", type=Path, metavar="FOLDER", help="use these files instead of made-up ones"
    )
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    torch.set_num_threads(1)

    passed = True
    for name in arguments.models:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            passed &= compare_all(arguments, name, build_model(name, folder / "model"), folder)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
