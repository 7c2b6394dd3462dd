"""Builds the test models in tests/fixtures/models, and records what Transformers makes of them.

With arguments it records real models instead; docs/models.md shows how to check them.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import variants
import vocabularies
from tokenizers import Tokenizer
from transformers import AutoTokenizer, ProcessorMixin

Json = dict[str, Any]

FIXTURES = Path(__file__).parent.parent.parent / "tests/fixtures/models"


def write(path: Path, contents: Any, indent: int | None = None) -> None:
    text = (
        contents
        if isinstance(contents, str)
        else json.dumps(contents, indent=indent, ensure_ascii=False) + "\n"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def tokens(tokenizer: Any, text: str) -> str:
    """Each token as `id:start-end`, in bytes."""
    encoding = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
    starts = [0]
    for character in text:
        starts.append(starts[-1] + len(character.encode()))
    pairs = zip(encoding["input_ids"], encoding["offset_mapping"], strict=True)
    return " ".join(f"{token}:{starts[start]}-{starts[end]}" for token, (start, end) in pairs)


def templates(folder: Path, tokenizer: Any) -> Json | None:
    of_processor = ProcessorMixin.get_processor_dict(folder)[0].get("chat_template")
    has_processor = any(folder.glob("*processor_config.json"))
    found = (of_processor if has_processor else None) or tokenizer.chat_template or of_processor
    return {"default": found} if isinstance(found, str) else found


def record(folder: Path, texts: list[str], probe: str) -> Json:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    written = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def joined(ids: list[int]) -> str:
        return " ".join(map(str, ids))

    return {
        "templates": templates(folder, tokenizer),
        "special_tokens": tokenizer.special_tokens_map,
        "tokens": [tokens(tokenizer, text) for text in texts],
        "with_defaults": joined(tokenizer.encode(probe)),
        "as_written": joined(written.encode(probe, add_special_tokens=False).ids),
        "escaped": joined(tokenizer._encode_without_added_tokens(probe)),
    }


def write_tiny(written: Json) -> None:
    ids = {token["content"]: token["id"] for token in written["added_tokens"]}
    eos, pad = "<|im_end|>", "<|endoftext|>"
    configs = {
        "tokenizer_config.json": {"tokenizer_class": variants.AS_WRITTEN, "eos_token": eos, "pad_token": pad},
        "generation_config.json": {"eos_token_id": ids[eos], "pad_token_id": ids[pad]},
        "config.json": {
            "model_type": "llama",
            "architectures": ["LlamaForCausalLM"],
            "vocab_size": max(ids.values()) + 1,
            "max_position_embeddings": 32768,
        },
    }
    for name, config in configs.items():
        write(FIXTURES / "tiny" / name, config, indent=2)
    write(FIXTURES / "tiny/tokenizer.json", json.dumps(written, ensure_ascii=False, separators=(",", ":")))


def record_variants(texts: list[str], probe: str) -> Json:
    built = vocabularies.build()
    write_tiny(built["tiny"])
    write(FIXTURES / "vocabularies.json", built)
    recorded = {}
    tokenized = variants.PIPELINES | variants.ADDED_TOKENS | variants.CLASS_CHOICES
    for name, model in (tokenized | variants.TEMPLATES).items():
        with tempfile.TemporaryDirectory() as folder:
            for file, contents in {
                "tokenizer.json": built[model["vocabulary"]] | model["edits"],
                **model["files"],
            }.items():
                write(Path(folder, file), contents)
            recorded[name] = model | record(Path(folder), texts if name in tokenized else [], probe)
    return recorded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="real model folders")
    parser.add_argument("--texts", type=Path, help="a JSON list of more texts")
    parser.add_argument("--output", type=Path, default=FIXTURES / "recorded.json")
    arguments = parser.parse_args()

    texts = variants.TEXTS + (json.loads(arguments.texts.read_bytes()) if arguments.texts else [])
    probe = variants.TEXTS[2] + " 1234"
    real = {str(folder.absolute()): record(folder, texts, probe) for folder in arguments.folders}
    write(
        arguments.output,
        {"texts": texts, "probe": probe, "models": real or record_variants(texts, probe)},
        indent=1,
    )


if __name__ == "__main__":
    main()
