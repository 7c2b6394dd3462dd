"""Checks `chatparity encode` against the libraries that read its output and write its input.

Its Parquet must load with `datasets`, equal its JSON Lines, and train in TRL's `SFTTrainer`; and data
that went through Arrow must give the rows that the original gives. It needs no network.
Run it with the Python of an environment that has scripts/reference/requirements-torch.txt.
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

import datasets  # noqa: E402
import transformers  # noqa: E402
import trl  # noqa: E402

Json = dict[str, Any]

ROOT = Path(__file__).parent.parent


def conversation(index: int) -> Json:
    """Every third has no tool, and the others' tools differ, so that Arrow pads at each depth."""
    messages: list[Json] = [{"role": "user", "content": f"Question {index}?"}]
    row: Json = {"messages": messages}
    if index % 3:
        name, value = [("city", "Zürich"), ("days", [1, None])][index % 3 - 1]
        parameters = {"type": "object", "properties": {name: {"description": f"The {name}."}}}
        call = {"type": "function", "function": {"name": f"by_{name}", "arguments": {name: value}}}
        row["tools"] = [{"type": "function", "function": {"name": f"by_{name}", "parameters": parameters}}]
        messages += [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "Sunny."}]
    messages.append({"role": "assistant", "content": f"Answer {index}."})
    return row


class Checker:
    def __init__(self, binary: Path, model: Path, folder: Path) -> None:
        self.binary, self.model, self.folder = binary.absolute(), model, folder

    def save(self, name: str, rows: list[Json]) -> Path:
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return self.folder / name

    def encode(self, data: Path, name: str) -> Path:
        command: list[str | Path] = [self.binary, "encode", data, "-m", self.model, "-o", self.folder / name]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return self.folder / name

    def rows(self, data: Path) -> list[Json]:
        return [json.loads(line) for line in self.encode(data, "rows.jsonl").read_bytes().splitlines()]

    def load(self, data: Path) -> Any:
        """The Parquet output as `datasets` loads it, which must hold what the JSON Lines output does."""
        file, cache = str(self.encode(data, f"{data.stem}-rows.parquet")), str(self.folder / "cache")
        loaded = datasets.load_dataset("parquet", data_files=file, split="train", cache_dir=cache)
        expected = self.rows(data)
        columns = dict.fromkeys(name for row in expected for name in row)
        assert set(loaded.column_names) == set(columns), loaded.column_names
        assert list(loaded) == [columns | row for row in expected], "Parquet and JSON Lines differ"
        return loaded

    def train(self, rows: Any) -> float:
        """Takes one step with a tiny random model, and gives the loss."""
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.model)
        sizes: Json = {
            "hidden_size": 4,
            "intermediate_size": 4,
            "num_hidden_layers": 1,
            "num_attention_heads": 1,
        }
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes))
        settings = trl.SFTConfig(
            output_dir=str(self.folder / "training"),
            use_cpu=True,
            bf16=False,
            max_length=None,
            max_steps=1,
            per_device_train_batch_size=2,
            save_strategy="no",
            report_to="none",
        )
        trainer = trl.SFTTrainer(model, args=settings, train_dataset=rows, processing_class=tokenizer)
        batch = trainer.data_collator([trainer.train_dataset[0]])
        assert batch["labels"][0].tolist() == rows[0]["labels"], "the trainer does not use our labels"
        return float(trainer.train().training_loss)

    def check_arrow(self) -> None:
        rows = [{"tools": None} | conversation(index) for index in range(30)]
        expected = self.rows(self.save("original.jsonl", rows))
        for name, options in [("structs", {}), ("json", {"on_mixed_types": "use_json"})]:
            table = datasets.Dataset.from_list(rows, **options)
            table.to_parquet(self.folder / f"{name}.parquet")
            table.to_json(self.folder / f"{name}.jsonl")
            for file in (f"{name}.parquet", f"{name}.jsonl"):
                assert self.rows(self.folder / file) == expected, f"{file} gives other rows than its source"

    def check_late_columns(self) -> None:
        """Columns that only the last of several row groups needs."""
        last = {"prompt": "Pick.", "chosen": "This.", "rejected": "That.", "extra_info": {"tags": ["é", 1]}}
        self.load(self.save("late.jsonl", [*map(conversation, range(4000)), last]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/chatparity")
    parser.add_argument(
        "--model", type=Path, default=ROOT / "tests/fixtures/models/tiny", help="a model folder"
    )
    parser.add_argument("--data", type=Path, help="train on this data in place of generated conversations")
    arguments = parser.parse_args()
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as folder:
        checker = Checker(arguments.binary, arguments.model, Path(folder))
        checker.check_arrow()
        checker.check_late_columns()
        data = arguments.data or checker.save("data.jsonl", [conversation(index) for index in range(30)])
        loss = checker.train(checker.load(data))
    assert math.isfinite(loss) and loss > 0, f"the loss is {loss}"
    print(f"The rows load and train, with a first loss of {loss:.2f}.")


if __name__ == "__main__":
    main()
