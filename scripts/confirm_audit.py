"""Audits each template in TRL's package, and replays every finding's example in Transformers.

It also runs TRL's own probes, and fails if one flags a template that the audit lets pass.
Run it in an environment that has TRL:

    python scripts/confirm_audit.py target/release/chatparity [MODEL ...]

With MODEL arguments (folders, Hub ids or .jinja files) it replays their findings instead.
"""

import argparse
import collections
import datetime
import json
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import tokenizers
import transformers
from transformers.utils import chat_template_utils, hub

sys.path.insert(0, str(Path(__file__).parent / "reference"))
import serve

Json = dict[str, Any]
MARKER = re.compile(r"<[^<>\s]+>|\[[A-Z/_]+\]")


class Replay:
    """One finding's example, as Transformers renders it."""

    def __init__(self, model: str, finding: Json) -> None:
        self.model = model
        self.tokenizer = serve.load_tokenizer(model)
        self.finding = finding
        self.example: Json = finding["example"]
        self.quote: str | None = finding["quote"]
        self.response = self.respond(self.example)
        self.text: str = self.response.get("text", "")

    def respond(self, request: Json) -> Json:
        response: Json = serve.respond(request | {"model": self.model})
        return response

    def render(self, **changes: Any) -> str:
        text: str = self.respond(self.example | changes)["text"]
        return text

    def prompt(self) -> str:
        return self.render(messages=self.example["messages"][:-1], add_generation_prompt=True)

    def ids(self, text: str, defaults: bool = False) -> list[int]:
        ids: list[int] = self.tokenizer(text, add_special_tokens=defaults)["input_ids"]
        return ids

    def spans(self, source: str | None = None) -> tuple[str, list[tuple[int, int]]]:
        """The text, and the generation spans as Transformers places them."""
        now = self.example.get("now")
        serve.Clock.pinned = datetime.datetime.fromisoformat(now) if now else None
        # It returns a pair, though it is declared to return a string.
        rendered: Any = chat_template_utils.render_jinja_template(
            conversations=[self.example["messages"]],
            tools=self.example.get("tools"),
            chat_template=source or self.tokenizer.get_chat_template(tools=self.example.get("tools")),
            return_assistant_tokens_mask=True,
            add_generation_prompt=self.example["add_generation_prompt"],
            **self.tokenizer.special_tokens_map | self.example.get("chat_template_kwargs", {}),
        )
        texts, spans = rendered
        return texts[0], spans[0]

    def trained(self) -> list[str]:
        text, spans = self.spans()
        return [text[start:end] for start, end in spans]


def history_rewrite(it: Replay) -> bool:
    earlier = it.example["messages"][: len(it.finding["contrast"]["request"]["messages"])]
    return not it.text.startswith(it.render(messages=earlier, add_generation_prompt=False))


def boundary_merge(it: Replay) -> bool:
    prompt = it.ids(it.prompt())
    return it.text.startswith(it.prompt()) and it.ids(it.text)[: len(prompt)] != prompt


def generation_prompt_ignored(it: Replay) -> bool:
    flipped = it.render(add_generation_prompt=not it.example["add_generation_prompt"])
    if it.finding["cause"] == "inverted":
        return flipped != it.text and flipped.startswith(it.text)
    return flipped == it.text


def toggle_ignored(it: Replay) -> bool:
    kwargs = it.example["chat_template_kwargs"]
    return it.text == it.render(chat_template_kwargs=kwargs | {it.quote: not kwargs[it.quote]})


def empty_mask(it: Replay) -> bool:
    if it.quote is None:
        return not any(it.trained())
    return it.quote in it.text and not any(it.quote in span for span in it.trained())


def mask_offset_wrong(it: Replay) -> bool:
    """Marks the start of each block from inside, and sees whether each span starts at its mark."""
    source = it.tokenizer.get_chat_template(tools=it.example.get("tools"))
    text, spans = it.spans(re.sub(r"\{%[-+]?\s*generation\s*[-+]?%\}", "\\g<0>\ue000", source))
    return sorted(start for start, _ in spans) != [mark.start() for mark in re.finditer("\ue000", text)]


def stop_token_untrained(it: Replay) -> bool:
    if it.quote is not None:
        return it.quote in it.text and any(it.quote not in span for span in it.trained())
    return any(not re.search(r"(<[^/<>\s][^<>\s]*>|</s>)\s*$", span) for span in it.trained())


def stop_token_not_eos(it: Replay) -> bool:
    try:
        listed = transformers.GenerationConfig.from_pretrained(it.model).eos_token_id
    except OSError:
        listed = None
    stops = {it.tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])}
    return (it.quote or "") in it.text and stops.isdisjoint(it.ids(it.quote or ""))


def field_dropped(it: Replay) -> bool:
    """Quoted words are missing, or else taking some field away changes nothing."""
    if it.finding["cause"] == "argument-value":
        without = (it.respond(it.example | change).get("text", "") for change in omissions(it.example))
        return it.text.lower().count(str(it.quote)) in (text.lower().count(str(it.quote)) for text in without)
    if it.quote is not None and it.quote not in it.text:
        return json.dumps(it.quote)[1:-1] in json.dumps(it.example).replace('\\"', '"')
    changed = (it.respond(it.example | change).get("text") for change in omissions(it.example))
    return it.text in changed


def omissions(request: Json) -> list[Json]:
    """The changes that each take away one tool, document, message, call, argument or part."""

    def without_one(value: Any) -> list[Any]:
        if isinstance(value, list):
            fewer = [value[:at] + value[at + 1 :] for at in range(len(value))]
            inner = [(at, less) for at, item in enumerate(value) for less in without_one(item)]
            return fewer + [[*value[:at], less, *value[at + 1 :]] for at, less in inner]
        if isinstance(value, dict):
            changes = [{key: less} for key, item in value.items() for less in without_one(item)]
            if isinstance(arguments := value.get("arguments"), dict):
                changes += [
                    {"arguments": {k: v for k, v in arguments.items() if k != key}} for key in arguments
                ]
            return [value | change for change in changes]
        return []

    return without_one({key: request[key] for key in ("messages", "tools", "documents") if key in request})


def double_bos(it: Replay) -> bool:
    if it.finding["cause"] == "added":
        return it.ids(it.text, defaults=True)[:2] == [it.tokenizer.bos_token_id] * 2
    return it.quote is not None and it.text.count(it.quote) >= 2


def tokenizer_skew(it: Replay) -> bool:
    file = str(hub.cached_file(it.model, "tokenizer.json"))
    as_written = tokenizers.Tokenizer.from_file(file).encode(it.text, add_special_tokens=False)
    return bool(as_written.ids != it.ids(it.text))


def arguments_hold(pattern: str) -> Callable[[Replay], bool]:
    return lambda it: it.quote is not None and it.quote in it.text and bool(re.search(pattern, it.quote))


CHECKS: dict[str, Callable[[Replay], bool]] = {
    "history-rewrite": history_rewrite,
    "prompt-mismatch": lambda it: not it.text.startswith(it.prompt()),
    "boundary-merge": boundary_merge,
    "generation-prompt-ignored": generation_prompt_ignored,
    "toggle-ignored": toggle_ignored,
    "empty-mask": empty_mask,
    "mask-covers-prompt": lambda it: any(str(it.quote) in span for span in it.trained()),
    "mask-offset-wrong": mask_offset_wrong,
    "stop-token-untrained": stop_token_untrained,
    "stop-token-not-eos": stop_token_not_eos,
    "field-dropped": field_dropped,
    "arguments-double-encoded": arguments_hold(r'\\"|&#34;'),
    "arguments-python-literals": arguments_hold(r"\b(True|False|None)\b|':|\['"),
    "crash-on-valid-input": lambda it: it.response.get("error", {}).get("kind") == "render",
    "double-bos": double_bos,
    "tokenizer-skew": tokenizer_skew,
    # Transformers can show only its own side of the difference.
    "not-portable": lambda it: it.text != (it.finding["contrast"] or {}).get("output"),
    "date-dependent": lambda it: it.text != it.render(now="2040-07-19T23:58:57"),
}


def is_confirmed(model: str, finding: Json) -> bool:
    replay = Replay(model, finding)
    return replay.response.get("text") == finding["output"] and CHECKS[finding["rule"]](replay)


def trl_verdicts(template: Path, audit: Json) -> dict[str, tuple[bool, bool]]:
    """For each of TRL's probes, whether it flags the template and whether the audit does."""
    from trl import chat_template_utils as trl

    source = template.read_text(encoding="utf-8")
    # One token a byte, plus the template's control tokens, so that ids differ only where text does.
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    backend = tokenizers.Tokenizer(tokenizers.models.BPE({piece: n for n, piece in enumerate(alphabet)}, []))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = tokenizers.decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, chat_template=source, bos_token="<s>", eos_token="</s>"
    )
    tokenizer.add_tokens(sorted(set(MARKER.findall(source))))

    supports = audit["supports"]
    if supports["content_formats"] == ["openai"]:
        give_parts(tokenizer)

    def flags(probe: Callable[[Any], bool]) -> bool:
        try:
            return not probe(tokenizer)
        except jinja2.TemplateError:
            return True

    rules = {finding["rule"] for finding in audit["findings"]}
    rewrites_tool_loop = any(
        finding["rule"] == "history-rewrite" and "tool-loop" in finding["cause"]
        for finding in audit["findings"]
    )
    # TRL's call has no id, and its prefix probe gives the arguments only as an object.
    fails_on_call = (
        supports["tool_calls"] in ("refused", "crashes")
        or supports["needs_call_ids"]
        or supports["needs_string_arguments"]
    )
    breaks_prefix = flags(trl.is_chat_template_prefix_preserving)
    return {
        "prefix": (
            breaks_prefix,
            (rewrites_tool_loop or fails_on_call)
            if breaks_prefix
            else bool(rules & {"history-rewrite", "prompt-mismatch"}),
        ),
        "stop token": (
            flags(trl.is_chat_template_stop_token_trained),
            bool(rules & {"stop-token-untrained", "empty-mask"}),
        ),
        "tool calling": (
            flags(trl.supports_tool_calling),
            supports["tool_calls"] != "yes" or supports["needs_call_ids"],
        ),
    }


def give_parts(tokenizer: Any) -> None:
    """Has content reach the template as parts, as TRL's probes send it to a vision model's processor."""
    apply = tokenizer.apply_chat_template

    def with_parts(messages: list[Json], **options: Any) -> Any:
        return apply(
            [it | {"content": [{"type": "text", "text": it["content"]}]} for it in messages], **options
        )

    tokenizer.apply_chat_template = with_parts


def trl_templates() -> list[str]:
    import trl

    return sorted(str(path) for path in (Path(trl.__file__).parent / "chat_templates").glob("*.jinja"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", help="the chatparity program")
    parser.add_argument("models", nargs="*", metavar="MODEL")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    vars(chat_template_utils)["datetime"] = serve.Clock

    counts: dict[str, collections.Counter[str]] = {rule: collections.Counter() for rule in CHECKS}
    probes: dict[str, collections.Counter[tuple[bool, bool]]] = collections.defaultdict(collections.Counter)
    problems: list[str] = []
    for model in arguments.models or trl_templates():
        run = subprocess.run(
            [arguments.binary, "audit", model, "--format=json"], capture_output=True, check=False
        )
        if run.returncode not in (0, 1):
            problems.append(f"{model}: {run.stderr.decode().strip()}")
            continue
        audit = json.loads(run.stdout)
        for rule in {finding["rule"] for finding in audit["findings"]}:
            counts[rule]["templates"] += 1
        for finding in audit["findings"]:
            confirmed = is_confirmed(model, finding)
            counts[finding["rule"]].update({finding["severity"]: 1, "confirmed": confirmed})
            if not confirmed:
                problems.append(f"{model}: not confirmed: {finding['rule']}: {finding['message']}")
        if not arguments.models:
            for probe, verdicts in trl_verdicts(Path(model), audit).items():
                probes[probe][verdicts] += 1
                if verdicts == (True, False):
                    problems.append(f"{model}: only TRL's {probe} probe flags it")

    print("| Rule | Templates | Errors | Warnings | Info | Confirmed |\n|---|--:|--:|--:|--:|--:|")
    for rule, count in counts.items():
        cells = (str(count[column]) for column in ("templates", "error", "warning", "info", "confirmed"))
        print(f"| `{rule}` | {' | '.join(cells)} |")
    if probes:
        print("\n| TRL's probe | Both flag | Only `audit` | Only TRL |\n|---|--:|--:|--:|")
    for probe, seen in probes.items():
        print(f"| {probe} | {seen[True, True]} | {seen[False, True]} | {seen[True, False]} |")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
