"""Transformers' and TRL's side of the benchmark. `run.py` runs it in the reference environment.

Each job imports only what it needs, because start-up is part of what some of them measure.
"""

import hashlib
import json
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROWS_IN_A_GROUP = 1000


def read_lines(path: str) -> list[Json]:
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def load(model: str) -> Any:
    import tokenizers
    import transformers

    if Path(model).is_dir():
        return transformers.AutoTokenizer.from_pretrained(model)
    empty = tokenizers.Tokenizer(tokenizers.models.BPE())
    source = Path(model).read_text(encoding="utf-8")
    tokenizer_class: Any = transformers.PreTrainedTokenizerFast
    return tokenizer_class(tokenizer_object=empty, chat_template=source)


def apply(tokenizer: Any, request: Json, **options: Any) -> Any:
    kwargs = request.get("chat_template_kwargs", {})
    return tokenizer.apply_chat_template(request["messages"], tools=request["tools"], **kwargs, **options)


def time_job(job_file: str, text_of: Callable[[Any], str], **options: Any) -> list[Json | None]:
    """The twin of `time_job` in `library/timing.rs`."""

    def cell(tokenizer: Any, requests: list[Json]) -> Json | None:
        try:
            apply(tokenizer, requests[0], **options)
            start = time.process_time()
            outputs = [apply(tokenizer, request, **options) for request in requests]
            seconds = time.process_time() - start
        except Exception:
            return None
        return {"seconds": seconds, "checksum": zlib.adler32("".join(map(text_of, outputs)).encode())}

    job = json.loads(Path(job_file).read_text(encoding="utf-8"))
    files = [read_lines(path) for path in job["data"]]
    return [cell(tokenizer, requests) for tokenizer in map(load, job["subjects"]) for requests in files]


def text(job: str) -> list[Json | None]:
    return time_job(job, str, tokenize=False)


def masks(job: str) -> list[Json | None]:
    def text_of(encoded: Json) -> str:
        return f"{encoded['input_ids']}{encoded['assistant_masks']}"

    return time_job(job, text_of, return_assistant_tokens_mask=True)


def render(model: str, request: str, want: str) -> Any:
    return apply(load(model), read_lines(request)[0], tokenize=want == "input_ids", return_dict=False)


def encode(model: str, data: str, output: str) -> float:
    """Writes per-turn rows as Parquet, and gives the CPU seconds that the loop alone took."""
    import pyarrow
    import pyarrow.parquet

    tokenizer = load(model)
    integers, floats = pyarrow.list_(pyarrow.int32()), pyarrow.list_(pyarrow.float64())
    lists = dict.fromkeys(["input_ids", "attention_mask", "labels"], integers)
    schema = pyarrow.schema(
        {"row": pyarrow.int64(), **lists, "loss_weights": floats, "position_ids": integers}
    )
    start = time.process_time()
    with pyarrow.parquet.ParquetWriter(output, schema) as writer, open(data, "rb") as lines:
        rows: list[Json] = []
        for source, line in enumerate(lines):
            request = json.loads(line)
            turns = (
                turn for turn, message in enumerate(request["messages"]) if message["role"] == "assistant"
            )
            rows += ({"row": source, **label_turn(tokenizer, request, turn)} for turn in turns)
            if len(rows) >= ROWS_IN_A_GROUP:
                writer.write_table(pyarrow.Table.from_pylist(rows, schema))
                rows.clear()
        writer.write_table(pyarrow.Table.from_pylist(rows, schema))
    return time.process_time() - start


def label_turn(tokenizer: Any, request: Json, turn: int) -> Json:
    messages = request["messages"]
    options = {"enable_thinking": bool(messages[turn].get("reasoning_content")), "return_dict": False}
    prompt = apply(tokenizer, request | {"messages": messages[:turn]}, add_generation_prompt=True, **options)
    ids = apply(tokenizer, request | {"messages": messages[: turn + 1]}, **options)
    if ids[: len(prompt)] != prompt:
        raise ValueError("the prompt is not a prefix")
    return {
        "input_ids": ids,
        "attention_mask": [1] * len(ids),
        "labels": [-100] * len(prompt) + ids[len(prompt) :],
        "loss_weights": [0.0] * len(prompt) + [1.0] * (len(ids) - len(prompt)),
        "position_ids": list(range(1, len(ids) + 1)),
    }


def digest(path: str) -> Json:
    """A hash of each column of a Parquet file, however it was cut into groups and compressed."""
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path)
    hashes = {name: hashlib.sha256() for name in file.schema_arrow.names}
    for batch in file.iter_batches(ROWS_IN_A_GROUP):
        for name, column in zip(batch.column_names, batch.columns, strict=True):
            hashes[name].update((column if name == "row" else column.flatten()).to_numpy().tobytes())
    return {name: each.hexdigest() for name, each in hashes.items()}


def probes(model: str) -> list[bool]:
    from trl import chat_template_utils as trl

    tokenizer = load(model)
    return [
        trl.is_chat_template_prefix_preserving(tokenizer),
        trl.is_chat_template_stop_token_trained(tokenizer),
        trl.supports_tool_calling(tokenizer),
    ]


def diff(first: str, second: str, data: str) -> int:
    """Counts the conversations whose text, ids or mask differ between two models."""

    def outcome(tokenizer: Any, request: Json) -> tuple[str, Json]:
        encoded = apply(tokenizer, request, return_assistant_tokens_mask=True)
        return apply(tokenizer, request, tokenize=False), dict(encoded)

    one, other = load(first), load(second)
    return sum(outcome(one, request) != outcome(other, request) for request in read_lines(data))


JOBS: list[Callable[..., Any]] = [text, masks, render, encode, digest, probes, diff]

if __name__ == "__main__":
    print(json.dumps({job.__name__: job for job in JOBS}[sys.argv[1]](*sys.argv[2:])))
