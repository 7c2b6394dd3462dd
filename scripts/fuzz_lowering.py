"""Renders generated templates, and mutations of TRL's, with chatparity and with the real Transformers.

It exits with 1 if the two ever differ without a refusal, and prints each difference shrunk.
Run it in an environment that has Transformers and TRL:

    python scripts/fuzz_lowering.py --binary target/release/chatparity --seed 1 --count 3000
"""

import argparse
import collections
import importlib.util
import json
import random
import re
import resource
import signal
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import transformers
from template_grammar import KINDS, TOKEN, VARIABLES, WORDS, Grammar
from transformers.utils import chat_template_utils

sys.path.insert(0, str(Path(__file__).parent / "reference"))
import serve

Json = dict[str, Any]

MODEL = Path(__file__).resolve().parent.parent / "tests/fixtures/models/tiny"
TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.S)
# A real template takes Jinja2 some fifty times as long to compile as a generated one.
MUTATION_WEIGHT = 0.5
# Transformers has no limits of its own, and a generated width or count can be in the billions.
REFERENCE_SECONDS = 5
REFERENCE_BYTES = 3 << 30
OUR_LIMITS = re.compile("the template (runs for too long|needs too much memory)")
MOST_SHOWN = 30

PARAMETERS = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "description": "Where <exactly>", "enum": ["Zürich", "Oslo"]},
        "days": {"type": "array", "items": {"type": "integer"}, "default": None},
    },
    "required": ["city"],
}
TOOLS = [
    {"type": "function", "function": {"name": "sky", "description": "It's so", "parameters": PARAMETERS}}
]
CALL = {"name": "sky", "arguments": {"city": "Zürich", "days": [1, 2.5e-7], "exact": True}}
CHAT: list[Json] = [
    {"role": "user", "content": " Hi <you>\n"},
    {"role": "assistant", "content": "<think>\nHm\n</think>\n\nHello"},
]
CONVERSATIONS: list[list[Json]] = [
    CHAT,
    [{"role": "system", "content": "Be brief."}, *CHAT, {"role": "user", "content": "日本?"}],
    [{"role": "user", "content": [{"type": "text", "text": "Look"}, {"type": "image"}]}],
    [
        CHAT[0],
        {
            "role": "assistant",
            "content": "",
            "reasoning_content": "Ask.",
            "tool_calls": [{"id": "call00001", "type": "function", "function": CALL}],
        },
        {"role": "tool", "name": "sky", "tool_call_id": "call00001", "content": '{"rain": 1}'},
        {"role": "assistant", "content": "Rain."},
    ],
]

# Words that can stand in each other's place.
SIBLINGS = [
    *(WORDS[name].split() for name in ("test", "filter", "strip", "split")),
    ["==", "!=", "<", ">=", "in", "not in"],
    ["+", "~", "-", "*", "%"],
    ["and", "or"],
    ["0", "1", "-1", "2", "none", "true", "false", "''", "[]"],
    ["first", "last", "index", "index0", "length", "previtem", "nextitem"],
    ["startswith", "endswith", "count", "find"],
    ["items", "keys", "values"],
    ["{%", "{%-", "{%+"],
    ["%}", "-%}", "+%}"],
    ["{{", "{{-"],
    ["}}", "-}}"],
]


class TooSlow(BaseException):
    """Not an `Exception`, which the reference would give as the template's failure."""


class Engines:
    def __init__(self, binary: str) -> None:
        self.command = [binary, "engine"]
        self.process = self.start()

    def start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ours(self, request: Json) -> Json:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        if line := self.process.stdout.readline():
            return {field: value for field, value in json.loads(line).items() if field != "id"}
        status = self.process.wait()
        self.process = self.start()
        return {"crash": status}

    def compare(self, request: Json) -> tuple[str, Json, Json]:
        """The verdict, our answer and the reference's."""
        ours = self.ours(request)
        if "unsupported" in ours:
            return "refused", ours, {}
        if "error" in ours and OUR_LIMITS.match(ours["error"]["message"]):
            return "past a limit", ours, {}
        signal.setitimer(signal.ITIMER_VIRTUAL, REFERENCE_SECONDS)
        try:
            theirs: Json = serve.respond(request)
        except TooSlow:
            theirs = serve.failure("engine", "too slow")
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if theirs.get("error", {}).get("kind") == "engine" and "crash" not in ours:
            return "too much for Transformers", ours, theirs
        if "error" in ours and "error" in theirs:
            errors = ours["error"], theirs["error"]
            is_raised = any(error["kind"] == "template" for error in errors)
            is_same = errors[0] == errors[1] if is_raised else errors[0]["kind"] == "render"
            return "same failure" if is_same else "different", ours, theirs
        return "same text" if ours == theirs else "different", ours, theirs

    def shrink(self, request: Json) -> Json:
        """Drops runs of tags, and then of tokens, for as long as the engines differ in the same way."""

        def outline(source: str) -> tuple[object, ...]:
            verdict, ours, theirs = self.compare(request | {"chat_template": source})
            return verdict, "error" in ours, "error" in theirs

        source = request["chat_template"]
        wanted = outline(source)
        for cut in (re.compile(f"({TAG.pattern})", re.S).split, TOKEN.findall):
            parts = [part for part in cut(source) if part]
            halves = [len(parts) >> shift for shift in range(1, 12) if len(parts) >> shift > 6]
            for size in [*halves, 6, 5, 4, 3, 2, 1]:
                for start in reversed(range(0, len(parts), 1 if len(parts) < 100 else size)):
                    rest = parts[:start] + parts[start + size :]
                    if rest and outline("".join(rest)) == wanted:
                        parts = rest
            source = "".join(parts)
        return request | {"chat_template": source}


def mutate(source: str, rng: random.Random) -> str:
    """Changes one tag: a word for its like or for another of the template's, a filter more, or all of it."""
    tags = list(TAG.finditer(source))
    tag = rng.choice(tags)
    tokens = TOKEN.findall(tag[0])
    swaps = [(at, family) for at, token in enumerate(tokens) for family in SIBLINGS if token in family]
    operands = [at for at in range(3, len(tokens)) if re.fullmatch(r"\w+|['\"].+|[])]", tokens[at], re.S)]
    roll = rng.random()
    if roll < 0.45 and swaps:
        at, family = rng.choice(swaps)
        tokens[at] = rng.choice(family)
    elif roll < 0.6 and operands:
        tokens[rng.choice(operands)] = rng.choice(re.findall(r"\w+", rng.choice(tags)[0]) or ["none"])
    elif roll < 0.75 and operands:
        tokens[rng.choice(operands[-2:])] += Grammar(rng).fill(rng.choice(["|$filter", "[$slice]"]), 0)
    elif roll < 0.9:
        names = re.findall(r"(?:set|for) ([\w.]+)", source) or ["messages"]
        tokens.append(f"{{{{ {rng.choice(names)}{rng.choice(['', '|string', '|tojson', '|length'])} }}}}")
    elif re.match(r"\{\{|\{%\W*set .*=", tag[0]):
        tokens = rng.choice([[], tokens * 2, ["{% generation %}", *tokens, "{% endgeneration %}"]])
    return source[: tag.start()] + "".join(tokens) + source[tag.end() :]


def draw(rng: random.Random, real_templates: list[str]) -> tuple[str, list[Json]]:
    """A kind of template, and the requests that try one of that kind."""
    weights = [weight for weight, _ in KINDS.values()]
    [kind] = rng.choices([*KINDS, "mutation"], [*weights, MUTATION_WEIGHT])
    if kind == "mutation":
        source = rng.choice(real_templates)
        for _ in range(rng.randint(1, 4)):
            source = mutate(source, rng)
        requests = [
            {
                "messages": messages,
                "tools": rng.choice([None, TOOLS]),
                "add_generation_prompt": rng.random() < 0.5,
                "chat_template_kwargs": rng.choice([{}, {"enable_thinking": False}]),
            }
            for messages in CONVERSATIONS
        ]
    else:
        source = Grammar(rng).template(kind)
        requests = [{"messages": CHAT, "tools": TOOLS, "chat_template_kwargs": VARIABLES}]
    shared = {"model": str(MODEL), "chat_template": source, "now": "2026-03-04T05:06:07"}
    # A refused mask would hide the text, so each is asked for apart.
    wants = [["text"], ["assistant_masks"]] if "endgeneration" in source else [["text"]]
    return kind, [shared | request | {"want": want} for request in requests for want in wants]


def trl_templates() -> Path | None:
    package = importlib.util.find_spec("trl")
    return Path(package.origin).parent / "chat_templates" if package and package.origin else None


def show_difference(engines: Engines, label: str, request: Json) -> None:
    request = engines.shrink(request)
    _, ours, theirs = engines.compare(request)
    print(f"{label}: {request['chat_template']!r}")
    if request["chat_template_kwargs"] is not VARIABLES:
        print(f"  request:      {json.dumps(request | {'chat_template': None})}")
    print(f"  chatparity:   {ours!r:.400}\n  Transformers: {theirs!r:.400}", flush=True)


def give_up(*_: object) -> None:
    raise TooSlow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--binary", required=True, help="the chatparity binary")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=3000, help="how many templates to try")
    parser.add_argument("--templates", type=Path, default=trl_templates(), help="a folder of .jinja files")
    options = parser.parse_args()
    paths = sorted(options.templates.glob("*.jinja")) if options.templates else []
    if not paths:
        parser.error("there are no templates to mutate: install TRL, or give --templates")
    if options.count < 1:
        parser.error("--count must be at least 1")
    real_templates = [path.read_text(encoding="utf-8") for path in paths]

    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    vars(chat_template_utils)["datetime"] = serve.Clock
    signal.signal(signal.SIGVTALRM, give_up)
    serve.load_tokenizer(str(MODEL))
    engines = Engines(options.binary)
    resource.setrlimit(resource.RLIMIT_DATA, (REFERENCE_BYTES, REFERENCE_BYTES))
    verdicts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    refusals: collections.Counter[str] = collections.Counter()
    differences = 0
    for number in range(options.count):
        kind, requests = draw(random.Random(f"{options.seed}/{number}"), real_templates)
        for request in requests:
            verdict, ours, _ = engines.compare(request)
            verdicts[kind][verdict] += 1
            if verdict == "refused":
                refusals[re.sub(r" is not supported.*", "", ours["unsupported"])] += 1
            elif verdict == "different":
                differences += 1
                if differences <= MOST_SHOWN:
                    show_difference(engines, f"{kind} {number}", request)
                break

    print(f"\n{options.count} templates with seed {options.seed}. Requests by kind of template:")
    for kind, counts in [*sorted(verdicts.items()), ("all", sum(verdicts.values(), collections.Counter()))]:
        print(f"  {kind:12}", ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())))
    print("Refusals:")
    for reason, count in refusals.most_common():
        print(f"  {count:6} {reason}")
    print(f"{differences} differences")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
