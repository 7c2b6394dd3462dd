"""Compares the CPU time of image preprocessing: `chatparity encode` against Transformers' processor.

Ours is the time that features add to a run, so unlike Transformers' it includes hashing each file and
writing its tensors. Run it like compare_media.py.
"""

import argparse
import resource
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors.torch
import sample_media
import torch
import transformers
from compare_media import ROOT, build_model, conversation, encode
from PIL import Image

SIZES = [(640, 480), (800, 600), (768, 1024), (1280, 720), (1920, 1080)]
REPEATS = 3


def cpu_seconds(who: int, job: Callable[[], object]) -> float:
    """The least user and system time of a few runs."""

    def once() -> float:
        before = resource.getrusage(who)
        job()
        after = resource.getrusage(who)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(once() for _ in range(REPEATS))


def time_model(binary: Path, model: Path, files: list[Path], folder: Path) -> list[float]:
    """Seconds for us, for Transformers, and for Transformers when it saves the tensors too."""
    rows = [conversation("image", [file]) for file in files]
    processor = transformers.AutoProcessor.from_pretrained(model).image_processor

    def ours(*options: str) -> float:
        return cpu_seconds(
            resource.RUSAGE_CHILDREN, lambda: encode(binary, model, rows, folder, "-j1", *options)
        )

    def theirs(save: bool) -> None:
        for file in files:
            output = processor([str(file)], return_tensors="pt")
            if save:
                safetensors.torch.save_file(dict(output), folder / "saved.safetensors")

    return [
        ours() - ours("--no-features"),
        cpu_seconds(resource.RUSAGE_SELF, lambda: theirs(save=False)),
        cpu_seconds(resource.RUSAGE_SELF, lambda: theirs(save=True)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/chatparity")
    parser.add_argument("--size", type=int, default=15, help="the number of images")
    parser.add_argument("--format", choices=["jpg", "png"], default="jpg")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    # Idle threads spin, which would count against Transformers.
    torch.set_num_threads(1)

    with tempfile.TemporaryDirectory() as scratch:
        folder, random = Path(scratch), np.random.default_rng(0)
        files = [folder / f"{number}.{arguments.format}" for number in range(arguments.size)]
        for number, file in enumerate(files):
            Image.fromarray(sample_media.scene(random, *SIZES[number % len(SIZES)])).save(file, quality=90)
        print(f"{'ms an image':14} {'ours':>7} {'Transformers':>13} {'and saving':>11} {'ratio':>6}")
        for name in ["smolvlm", "qwen2-vl", "gemma3-vision"]:
            seconds = time_model(arguments.binary, build_model(name, folder / name), files, folder)
            ours, theirs, saving = (1000 * total / len(files) for total in seconds)
            print(f"{name:14} {ours:7.1f} {theirs:13.1f} {saving:11.1f} {ours / theirs:6.2f}")


if __name__ == "__main__":
    main()
