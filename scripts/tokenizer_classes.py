"""Writes what the loader needs to know of Transformers' tokenizer classes.

Run it in the reference's environment after upgrading Transformers.
"""

import inspect
import json
from pathlib import Path
from typing import Any

import transformers
from transformers.models.auto import tokenization_auto as auto

OUTPUT = Path(__file__).parent.parent / "src/model/tokenizer/classes.json"
BACKEND = "TokenizersBackend"


def default_tokens(tokenizer_class: Any) -> dict[str, str]:
    parameters = inspect.signature(tokenizer_class.__init__).parameters
    return {
        name: parameter.default
        for name, parameter in parameters.items()
        if name.endswith("_token") and isinstance(parameter.default, str)
    }


def main() -> None:
    exported = (name for name in dir(transformers) if name.endswith(("Tokenizer", "TokenizerFast")))
    registered = {kind: name for kind, name in auto.TOKENIZER_MAPPING_NAMES.items() if name}
    aliases = {"PreTrainedTokenizer": BACKEND, "PythonBackend": BACKEND, "BloomTokenizer": BACKEND}
    classes: dict[str, dict[str, str]] = {}
    names = {name.removesuffix("Fast") for name in [*exported, *registered.values()]}
    for name in sorted(names - {*aliases, "AutoTokenizer"}):
        try:
            found = auto.tokenizer_class_from_name(name)
        except ImportError:  # It needs a package that the reference lacks.
            classes[name] = {}
            continue
        if found is not None:
            classes[found.__name__] = default_tokens(found)
            if found.__name__ != name:
                aliases[name] = found.__name__

    tables = {
        "model_types": dict(sorted(registered.items())),
        "overruling_types": sorted(auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS),
        "ids_as_written": auto.MODEL_IDS_TO_TOKENIZERS_BACKEND,
        "aliases": aliases,
        "classes": classes,
    }
    text = json.dumps({"transformers": transformers.__version__, **tables}, indent=1, ensure_ascii=False)
    OUTPUT.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
