"""Transformers' side of the image benchmark: makes the model and the files, and times the processor.

It also runs `encode` once on them, and tells whether the tensors agree.
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
import transformers
from PIL import Image

# In normalised units, where one of 255 levels is at most 0.015. Decoders of JPEG differ a little.
MEAN_TOLERANCE = 0.015


def build_model(settings: Path, tokenizer: str, folder: Path) -> Any:
    tokens = json.loads((settings / "tokenizer_config.json").read_text(encoding="utf-8"))
    transformers.AutoTokenizer.from_pretrained(tokenizer, **tokens).save_pretrained(folder)
    shutil.copytree(
        settings, folder, ignore=shutil.ignore_patterns("tokenizer_config.json"), dirs_exist_ok=True
    )
    processors: Any = transformers.AutoProcessor
    return processors.from_pretrained(folder)


def make_image(path: Path, width: int, seed: int) -> None:
    """Smooth shapes with some grain, which compress about as a photograph does."""
    random, size = np.random.default_rng(seed), (width, width * 3 // 4)
    shapes = Image.fromarray(random.integers(16, 240, (12, 16, 3), dtype=np.uint8))
    pixels = np.asarray(shapes.resize(size, Image.Resampling.BICUBIC)) + random.normal(0, 3, (*size[::-1], 1))
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)


def conversation(image: Path) -> list[dict[str, Any]]:
    question = [{"type": "image", "image": str(image)}, {"type": "text", "text": "What is this?"}]
    answer = [{"type": "text", "text": "Shapes."}]
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]


def main(settings: str, tokenizer: str, where: str, width: str, count: str, binary: str) -> None:
    torch.set_num_threads(1)
    folder = Path(where)
    processor = build_model(Path(settings), tokenizer, folder / "model")
    files = [folder / f"{index}.{'jpg' if index % 2 else 'png'}" for index in range(int(count))]
    for seed, file in enumerate(files):
        make_image(file, int(width), seed)
    data, rows = folder / "data.jsonl", folder / "rows.jsonl"
    data.write_text("".join(json.dumps({"messages": conversation(file)}) + "\n" for file in files))

    def store(file: Path) -> None:
        tensors = processor.image_processor(
            transformers.image_utils.load_image(str(file)), return_tensors="np"
        )
        safetensors.numpy.save_file(
            {name: np.asarray(it) for name, it in tensors.items()}, f"{file}.safetensors"
        )

    store(files[0])
    start = time.process_time()
    for file in files:
        store(file)
    seconds = time.process_time() - start

    subprocess.run(
        [binary, "encode", data, "-m", folder / "model", "-o", rows], check=True, capture_output=True
    )

    def agrees(file: Path, line: str) -> bool:
        paths = folder / json.loads(line)["features"][0], f"{file}.safetensors"
        ours, theirs = (safetensors.numpy.load_file(path)["pixel_values"] for path in paths)
        return bool(ours.shape == theirs.shape and np.abs(ours - theirs).mean() < MEAN_TOLERANCE)

    agree = all(map(agrees, files, rows.read_text().splitlines()))
    print(json.dumps({"seconds": seconds, "agree": agree}))


if __name__ == "__main__":
    main(*sys.argv[1:])
