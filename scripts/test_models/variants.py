"""Model folders that each take one path through Transformers' loading, and texts to try them on."""

from typing import Any

Json = dict[str, Any]

TEXTS = [
    "",
    "Hello there, it's 1234 in 2026.\n\n  How are you?  ",
    " <|im_start|>user\nHi <|im_end|> \n<think> Paris</think>\u3000<s>a</s> b<tool_call>",
    "<s>Hello<mark> <mark>x a<mark> \t<mark>\n. <late><extra><｜mark｜> <image>▁<bos>",
    "cafe\u0301 A\u030a\u0323 \u212b \u0344 \u1112\u1161\u11ab \u0958 "
    "<think>\u0338 ﬁİ²＜think＞ a\u1df9\u0323",
    "你好世界🙂👩\u200d👩\u200d👧 नमस्ते\r\n\u00a0x",
    "a\x04b Hello\x06 the\x04\x04re 你\x04好 \U00040000!<0x41><unk>",
]

AS_WRITTEN = "PreTrainedTokenizerFast"
NFKC = {"type": "NFKC"}
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
ADDS_BOS = {
    "type": "TemplateProcessing",
    "single": [{"SpecialToken": {"id": "<s>", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}],
    "pair": [{"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 1}}],
    "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}},
}
PADDING = {
    "strategy": "BatchLongest",
    "direction": "Right",
    "pad_to_multiple_of": None,
    "pad_id": 0,
    "pad_type_id": 0,
    "pad_token": "<|endoftext|>",
}


def model(
    vocabulary: str, name: str | None, edits: Json | None = None, files: Json | None = None, **config: Any
) -> Json:
    """`edits` replace parts of tokenizer.json, and `config` goes into tokenizer_config.json."""
    declared = {"tokenizer_class": name} if name else {}
    all_files = {"tokenizer_config.json": {**declared, **config}, **(files or {})}
    return {"vocabulary": vocabulary, "edits": edits or {}, "files": all_files}


def typed(model_type: str) -> Json:
    return {"config.json": {"model_type": model_type}}


def listing(*tokens: Json) -> Json:
    return {str(900 + index): token for index, token in enumerate(tokens)}


def marked(vocabulary: str, name: str, edits: Json | None = None, **flags: bool) -> Json:
    """A model with the added token `<mark>`, which matches as `flags` say."""
    mark = {"content": "<mark>", "normalized": False, **flags}
    return model(vocabulary, name, edits, added_tokens_decoder=listing(mark), pad_token="<mark>")


PIPELINES = {
    "as-written": model("tiny", AS_WRITTEN),
    "gpt2": model("gappy", "GPT2Tokenizer", sep_token="<｜mark｜>"),
    "gpt2-prefix-space": model("gappy", "GPT2TokenizerFast", add_prefix_space=True),
    "gpt-neox": model("gappy", "GPTNeoXTokenizer", {"post_processor": BYTE_LEVEL}),
    "qwen2": model("gappy", "Qwen2Tokenizer", unk_token=None),
    "qwen3.5": model("gappy", "Qwen3_5Tokenizer"),
    "cohere": model("gappy", "CohereTokenizer", {"post_processor": BYTE_LEVEL}),
    "llama": model("sentencepiece", "LlamaTokenizer", {"post_processor": ADDS_BOS}),
    "llama-legacy": model("sentencepiece", "LlamaTokenizer", legacy=True, add_bos_token=True),
    "llama-no-prefix": model("sentencepiece", "LlamaTokenizer", add_prefix_space=False),
    "llama-as-written": model("sentencepiece", AS_WRITTEN),
    "gemma": model("sentencepiece", "GemmaTokenizer", {"post_processor": ADDS_BOS}),
    "ergo": model("sentencepiece", "ErgoTokenizer", {"post_processor": ADDS_BOS}),
    "word-level": model("word_level", AS_WRITTEN),
    "unigram": model("unigram", AS_WRITTEN),
    "nfd": model("tiny", AS_WRITTEN, {"normalizer": {"type": "NFD"}}),
    "lowercase": model("tiny", AS_WRITTEN, {"normalizer": {"type": "Lowercase"}}),
    "strip-normalizer": model(
        "tiny", AS_WRITTEN, {"normalizer": {"type": "Strip", "strip_left": True, "strip_right": True}}
    ),
    "start-dropped": model(
        "unigram", AS_WRITTEN, {"normalizer": {"type": "Replace", "pattern": {"String": "H"}, "content": ""}}
    ),
    "trimmed-prefix": model(
        "tiny",
        "GPT2Tokenizer",
        {"post_processor": {**BYTE_LEVEL, "add_prefix_space": True}},
        add_prefix_space=True,
    ),
}

ADDED_TOKENS = {
    "lstrip": marked("tiny", AS_WRITTEN, lstrip=True),
    "rstrip": marked("sentencepiece", "LlamaTokenizer", rstrip=True),
    "strip-trimmed": marked("tiny", AS_WRITTEN, {"post_processor": BYTE_LEVEL}, lstrip=True, rstrip=True),
    "strip-reset-by-qwen2": marked("tiny", "Qwen2Tokenizer", lstrip=True, rstrip=True),
    "single-word": marked("tiny", AS_WRITTEN, single_word=True),
    "normalized-prefix": marked("sentencepiece", AS_WRITTEN, normalized=True),
    "normalized-metaspace": marked("sentencepiece", "LlamaTokenizer", normalized=True),
    "normalized-nfkc": model(
        "tiny", AS_WRITTEN, {"normalizer": NFKC}, added_tokens_decoder=listing({"content": "<think>"})
    ),
    "extra-list": model(
        "tiny", AS_WRITTEN, additional_special_tokens=["<extra>", "Hello"], eos_token="<late>"
    ),
    "extra-named": model(
        "tiny", AS_WRITTEN, extra_special_tokens={"image_token": "<image>"}, boi_token="<mark>"
    ),
    "token-objects": model(
        "tiny",
        AS_WRITTEN,
        bos_token={"__type": "AddedToken", "content": "<mark>", "lstrip": True},
        image_token={"__type": "AddedToken", "content": "<image>"},
    ),
    "legacy-files": model(
        "tiny",
        "GPT2Tokenizer",
        files={
            "special_tokens_map.json": {
                "eos_token": {"content": "<mark>", "rstrip": True},
                "image_token": "<image>",
                "additional_special_tokens": ["<extra>"],
            },
            "added_tokens.json": {"<late>": 900},
        },
        eos_token="<|im_end|>",
    ),
    "legacy-files-ignored": model(
        "tiny",
        AS_WRITTEN,
        files={"special_tokens_map.json": {"eos_token": "<mark>"}, "added_tokens.json": {"<late>": 900}},
        added_tokens_decoder={},
    ),
    "padding": model("tiny", AS_WRITTEN, {"padding": PADDING}),
}

CLASS_CHOICES = {
    "by-model-type": model("gappy", None, files=typed("qwen3")),
    "by-model-config": model("gappy", None, files={"config.json": {"tokenizer_class": "GPT2Tokenizer"}}),
    "declared-wins": model("gappy", "GPT2Tokenizer", files=typed("qwen3")),
    "declared-as-written": model("gappy", AS_WRITTEN, files=typed("qwen3")),
    "type-overrules": model("gappy", "LlamaTokenizerFast", files=typed("qwen2")),
    "type-runs-as-written": model("sentencepiece", "LlamaTokenizer", files=typed("mistral")),
    "byte-level-llama": model("gappy", "LlamaTokenizerFast", files=typed("llama")),
    "unknown-class": model("gappy", "HomeMadeTokenizer"),
    "code-not-needed": model("gappy", "GPT2Tokenizer", auto_map={"AutoTokenizer": ["code.Tokenizer", None]}),
}

JINJA = {"chat_template.jinja": "file\r\n"}
LEGACY = {"chat_template.json": {"chat_template": "json"}}
NAMED = {"additional_chat_templates/tool_use.jinja": "tools"}
PROCESSOR: Json = {"preprocessor_config.json": {}}
TEMPLATES = {
    "template-in-config": model("tiny", AS_WRITTEN, chat_template="config\r\n"),
    "template-list": model("tiny", AS_WRITTEN, chat_template=[{"name": "rag", "template": "documents"}]),
    "template-file-wins": model("tiny", AS_WRITTEN, files=JINJA | LEGACY, chat_template="config"),
    "template-named": model("tiny", AS_WRITTEN, files=JINJA | NAMED),
    "template-named-only": model("tiny", AS_WRITTEN, files=NAMED, chat_template="config"),
    "template-json-only": model("tiny", AS_WRITTEN, files=LEGACY),
    "template-processor-json": model("tiny", AS_WRITTEN, files=PROCESSOR | JINJA | LEGACY),
    "template-processor-none": model("tiny", AS_WRITTEN, files=PROCESSOR, chat_template="config"),
    "template-processor-config": model(
        "tiny", AS_WRITTEN, files={"processor_config.json": {"chat_template": "processor"}} | LEGACY
    ),
}
