"""Answers the engine protocol with the real Transformers, and with TRL for labels."""

import datetime
import functools
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import jinja2
import tokenizers
import transformers
from transformers.utils import chat_template_utils

Json = dict[str, Any]


class Clock(datetime.datetime):
    """Takes the place of `datetime` in `strftime_now`, which has no other way to pin the time."""

    pinned: datetime.datetime | None = None

    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> Any:
        return cls.pinned or datetime.datetime.now(tz)


@functools.lru_cache(maxsize=4)
def load_tokenizer(model: str) -> Any:
    if Path(model).is_file():
        # A bare template gives text only, so an empty vocabulary will do.
        empty = tokenizers.Tokenizer(tokenizers.models.BPE())
        source = Path(model).read_text(encoding="utf-8-sig")
        return transformers.PreTrainedTokenizerFast(tokenizer_object=empty, chat_template=source)
    return transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)


def template_answer(request: Json, tokenizer: Any) -> Json:
    want = request.get("want") or ["text"]
    messages = request["messages"]
    settings = {
        "tools": request.get("tools"),
        "documents": request.get("documents"),
        "chat_template": request.get("chat_template"),
        "add_generation_prompt": request.get("add_generation_prompt") or False,
        "continue_final_message": request.get("continue_final_message") or False,
    }

    def apply(conversation: list[Json], **options: Any) -> Any:
        kwargs = request.get("chat_template_kwargs") or {}
        return tokenizer.apply_chat_template(conversation, **(settings | options), **kwargs)

    answer: Json = {}
    if "text" in want:
        answer["text"] = apply(messages, tokenize=False)
    if want == ["text"] or Path(request["model"]).is_file():
        return answer

    if request.get("escape") == "control":
        settings["sanitize_control_tokens"] = True
    encoded = apply(messages, return_assistant_tokens_mask="assistant_masks" in want)
    answer.update({field: encoded[field] for field in ("input_ids", "assistant_masks") if field in want})
    if "prompt" in want:
        try:
            prompt = apply(messages[:-1], add_generation_prompt=True)["input_ids"]
        except Exception:
            prompt = []
        shared = os.path.commonprefix([prompt, encoded["input_ids"]])
        answer["prompt"] = {"length": len(prompt), "shared": len(shared)}
    return answer


def respond(request: Json) -> Json:
    if request.get("content_format"):
        return {"unsupported": "Transformers does not convert content"}
    if request.get("escape") == "special":
        return {"unsupported": "Transformers has no way to escape special tokens alone"}
    try:
        tokenizer = load_tokenizer(request["model"])
    except Exception as error:
        return failure("model", f"Transformers cannot load the model: {error}")

    Clock.pinned = datetime.datetime.fromisoformat(request["now"]) if request.get("now") else None
    # These two need torch, which only the heavier environment has.
    if "features" in (request.get("want") or []):
        import media

        answer = functools.partial(media.answer, request)
    elif request.get("labels"):
        import training

        answer = functools.partial(training.answer, request, tokenizer)
    else:
        answer = functools.partial(template_answer, request, tokenizer)

    try:
        return answer()
    except (ImportError, MemoryError, OSError) as error:
        # A fault of this machine must never be recorded as the reference's answer.
        return failure("engine", f"{type(error).__name__}: {error}")
    except Exception as error:
        # `raise_exception` raises the base class; Jinja's own errors are subclasses.
        if type(error) is jinja2.TemplateError:
            return failure("template", str(error))
        # An object's address would change the golden on each recording.
        return failure("render", re.sub(r" at 0x[0-9a-f]+", "", f"{type(error).__name__}: {error}"))


def failure(kind: str, message: str) -> Json:
    return {"error": {"kind": kind, "message": message}}


def response_line(line: bytes) -> bytes:
    try:
        request = json.loads(line)
        identity = {"id": request.get("id")}
        response = respond(request)
    except (ValueError, AttributeError, KeyError) as error:
        return json.dumps(failure("request", f"bad request: {error!r}")).encode()
    try:
        return json.dumps(identity | response, ensure_ascii=False, separators=(",", ":")).encode()
    except UnicodeEncodeError:
        return json.dumps(identity | {"unsupported": "the text holds a lone surrogate"}).encode()


def main() -> None:
    # Libraries print; only responses may reach the real stdout.
    responses = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    transformers.logging.set_verbosity_error()
    vars(chat_template_utils)["datetime"] = Clock
    for line in sys.stdin.buffer:
        if line.strip():
            responses.write(response_line(line) + b"\n")
            responses.flush()


if __name__ == "__main__":
    main()
