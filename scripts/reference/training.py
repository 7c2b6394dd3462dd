"""Labels from TRL's own trainers, for the requests that serve.py hands on.

Building a trainer is slow and changes the tokenizer that it is given. So each kind is built once,
around a toy model and tokenizer, and then prepares each request as a data set of one row.
"""

import dataclasses
import functools
import os
import tempfile
from typing import Any

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")

import datasets
import tokenizers
import transformers
import trl
from trl.chat_template_utils import has_generation_markers

Json = dict[str, Any]

IGNORE_INDEX = -100
TOY_TEMPLATE = "{% for m in messages %}{% generation %}{{ m.content }} . {% endgeneration %}{% endfor %}"
TOY_TURN = [{"role": "assistant", "content": "a"}]


class Refusal(Exception):
    """Carries a response other than an answer."""

    def __init__(self, response: Json) -> None:
        self.response = response


def failure(kind: str, message: str) -> Refusal:
    return Refusal({"error": {"kind": kind, "message": message}})


@dataclasses.dataclass
class Sequence:
    text: str
    input_ids: list[int]
    labels: list[int]


def one_row(row: Json) -> Any:
    # `Dataset.from_list` would go through Arrow, which fills each message's absent keys with nulls.
    return datasets.IterableDataset.from_generator(lambda: iter([row]))


def toy_setting(config: Any, row: Json, **options: Any) -> Json:
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({".": 0, "a": 1}, unk_token="a"))
    wrap: Any = transformers.PreTrainedTokenizerFast
    tokenizer = wrap(tokenizer_object=words, eos_token=".", chat_template=TOY_TEMPLATE)
    arguments = config(
        output_dir=tempfile.gettempdir(),
        use_cpu=True,
        bf16=False,
        max_length=None,
        max_steps=1,
        report_to="none",
        **options,
    )
    return {
        "model": toy_model(),
        "args": arguments,
        "train_dataset": one_row(row),
        "processing_class": tokenizer,
    }


def toy_model() -> Any:
    return transformers.LlamaForCausalLM(
        transformers.LlamaConfig(
            vocab_size=4, hidden_size=4, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1
        )
    )


@functools.cache
def sft_trainer(assistant_only: bool) -> Any:
    row = {"messages": TOY_TURN} if assistant_only else {"prompt": TOY_TURN, "completion": TOY_TURN}
    return trl.SFTTrainer(**toy_setting(trl.SFTConfig, row, assistant_only_loss=assistant_only))


@functools.cache
def dpo_trainer() -> Any:
    row = {"prompt": TOY_TURN, "chosen": TOY_TURN, "rejected": TOY_TURN}
    return trl.DPOTrainer(ref_model=toy_model(), **toy_setting(trl.DPOConfig, row))


@dataclasses.dataclass
class Labeller:
    """One request's tokenizer and settings, for any messages."""

    tokenizer: Any
    tools: list[Json] | None
    kwargs: Json

    @classmethod
    def of(cls, request: Json, tokenizer: Any) -> "Labeller":
        tools = request.get("tools") or None
        # Naming the template keeps TRL from swapping it for its `_training` twin.
        template = tokenizer.get_chat_template(request.get("chat_template"), tools)
        kwargs = dict(chat_template=template, documents=request.get("documents"))
        if request.get("escape"):
            kwargs["sanitize_control_tokens"] = request["escape"] == "control"
        return cls(tokenizer, tools, dict(**kwargs, **request.get("chat_template_kwargs") or {}))

    def text(self, messages: list[Json]) -> str:
        kwargs = self.kwargs | {"sanitize_control_tokens": False}
        return str(self.tokenizer.apply_chat_template(messages, self.tools, tokenize=False, **kwargs))

    def ids(self, messages: list[Json], generation_prompt: bool = False) -> list[int]:
        encoded = self.tokenizer.apply_chat_template(
            messages, self.tools, add_generation_prompt=generation_prompt, **self.kwargs
        )
        return list(encoded["input_ids"])

    def prepared(self, trainer: Any, row: Json, *options: Any) -> Json:
        rows = one_row(row | {"tools": self.tools, "chat_template_kwargs": self.kwargs})
        return dict(
            next(iter(trainer._prepare_dataset(rows, self.tokenizer, trainer.args, *options, "train")))
        )

    def supervised(self, messages: list[Json], row: Json) -> Sequence:
        text = self.text(messages)
        packing, formatting_func = False, None
        prepared = self.prepared(sft_trainer("messages" in row), row, packing, formatting_func)
        return Sequence(text, prepared["input_ids"], prepared["labels"])

    def completion(self, messages: list[Json]) -> Sequence:
        return self.supervised(messages, {"prompt": messages[:-1], "completion": messages[-1:]})

    def strict_completion(self, messages: list[Json]) -> Sequence:
        """TRL only warns of a prompt that is not a prefix. Under our other policies that is an error."""
        sequence = self.completion(messages)
        require_prefix(self.ids(messages[:-1], generation_prompt=True), sequence.input_ids)
        return sequence

    def per_turn(self, messages: list[Json]) -> Sequence:
        kwargs = {"enable_thinking": has_reasoning(messages[-1])} | self.kwargs
        return dataclasses.replace(self, kwargs=kwargs).strict_completion(messages)

    def assistant(self, messages: list[Json]) -> Sequence:
        if has_generation_markers(self.kwargs["chat_template"]):
            if self.kwargs.get("sanitize_control_tokens"):
                raise Refusal({"unsupported": "Transformers gives no masks for sanitized text"})
            return self.supervised(messages, {"messages": messages})
        # TRL has no mask for this template, so its labels for each turn alone are laid over the whole.
        text, ids = self.text(messages), self.ids(messages)
        labels = [IGNORE_INDEX] * len(ids)
        for end, message in enumerate(messages, start=1):
            if message.get("role") == "assistant":
                require_prefix(self.ids(messages[:end]), ids)
                turn = self.strict_completion(messages[:end]).labels
                labels[: len(turn)] = map(max, labels, turn)
        if max(labels, default=IGNORE_INDEX) == IGNORE_INDEX:
            raise failure("request", "nothing is supervised")
        return Sequence(text, ids, labels)

    def preference(self, chosen: list[Json], rejected: list[Json]) -> list[Sequence]:
        texts = [self.text(chosen), self.text(rejected)]
        row = self.prepared(
            dpo_trainer(), {"prompt": chosen[:-1], "chosen": chosen[-1:], "rejected": rejected[-1:]}
        )
        prompt = row["prompt_ids"]
        return [
            Sequence(text, prompt + reply, [IGNORE_INDEX] * len(prompt) + reply)
            for text, reply in zip(texts, [row["chosen_ids"], row["rejected_ids"]], strict=True)
        ]


def require_prefix(shorter: list[int], longer: list[int]) -> None:
    shared = trl.data_utils.common_prefix_length(shorter, longer)
    if shared < len(shorter):
        raise failure("prefix", f"only {shared} of {len(shorter)} tokens start the longer sequence")


def has_reasoning(message: Json) -> bool:
    fields = (message.get(name) for name in ("reasoning_content", "thinking", "reasoning"))
    content = message.get("content") or ""
    text = content if isinstance(content, str) else content[0].get("text", "")
    inline, closed, _ = text.lstrip().partition("</think>")
    in_tags = closed and inline.startswith("<think>") and inline.removeprefix("<think>").strip()
    return bool(next((field for field in fields if field is not None), None) or in_tags)


def sequences(request: Json, tokenizer: Any) -> list[Sequence]:
    policy, sides = request["labels"], [request["messages"]]
    if request.get("rejected") is not None:
        sides.append([*sides[0][:-1], request["rejected"]])
    if request.get("continue_final_message"):
        raise failure("request", "only a finished turn can be trained")
    if policy != "assistant" and not all(side and side[-1].get("role") == "assistant" for side in sides):
        raise failure("request", "the last message is not an assistant turn")
    labeller = Labeller.of(request, tokenizer)
    if policy == "completion" and len(sides) == 2:
        return labeller.preference(*sides)
    label = {
        "per-turn": labeller.per_turn,
        "assistant": labeller.assistant,
        "completion": labeller.completion,
    }
    return [label[policy](side) for side in sides]


def answer(request: Json, tokenizer: Any) -> Json:
    if os.path.isfile(request["model"]):
        return {"unsupported": "a bare template has no tokenizer"}
    try:
        sides = sequences(request, tokenizer)
    except Refusal as refusal:
        return refusal.response
    want = request.get("want") or ["text"]
    fields = {
        "text": "".join(side.text for side in sides),
        "input_ids": [token for side in sides for token in side.input_ids],
        "labels": [label for side in sides for label in side.labels],
    }
    wanted: Json = {name: value for name, value in fields.items() if name in want}
    if "labels" in want and len(sides) == 2:
        wanted["token_type_ids"] = [
            number for number, side in enumerate(sides, start=1) for _ in side.input_ids
        ]
    return wanted
