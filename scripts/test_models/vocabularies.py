"""Small tokenizers of our own, one for each kind of vocabulary."""

import json
from typing import Any

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers.models.qwen2.tokenization_qwen2 import PRETOKENIZE_REGEX

Json = dict[str, Any]

CORPUS = """system user assistant tool tools
You are a helpful assistant. Hello! Hi there, how are you? I am fine, thank you.
What is the weather in Paris today? It is sunny, and the answer is 42.

Let me think about that. {"type": "function", "name": "get_weather", "arguments": {"city": "Paris"}}
    description parameters properties required string object 2026 1234 café naïve 你好世界 🙂
"""
CHATML = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TAGS = ["<think>", "</think>", "<tool_call>", "</tool_call>"]


def finish(tokenizer: Tokenizer) -> Json:
    tokenizer.add_special_tokens(CHATML)
    tokenizer.add_tokens([AddedToken(tag, normalized=False) for tag in TAGS])
    written: Json = json.loads(tokenizer.to_str())
    return written


def byte_level(words: str, alphabet: list[str], unreachable: list[str]) -> Json:
    tokenizer = Tokenizer(models.BPE())
    split = pre_tokenizers.Split(Regex(words), "isolated")
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([split, to_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(vocab_size=500, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([CORPUS], trainer)
    written = json.loads(tokenizer.to_str())
    vocab = written["model"]["vocab"]
    vocab.update({token: index for index, token in enumerate(unreachable, len(vocab))})
    return finish(Tokenizer.from_str(json.dumps(written)))


def tiny() -> Json:
    return byte_level(PRETOKENIZE_REGEX, pre_tokenizers.ByteLevel.alphabet(), unreachable=[])


def gappy() -> Json:
    """Merges across words, so that each way to split shows.

    Like SmolLM2 it lacks some bytes, and like Command R it spells some tokens outside its alphabet.
    """
    alphabet = [byte for byte in pre_tokenizers.ByteLevel.alphabet() if byte not in "ĄĆñ"]
    return byte_level(r"[^\n]+\n*", alphabet, unreachable=["\u200d", "\n", "<｜mark｜>"])


def sentencepiece() -> Json:
    """Llama 2's layout, with merges in the older form."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    reserved = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = trainers.BpeTrainer(vocab_size=420, special_tokens=reserved, show_progress=False)
    tokenizer.train_from_iterator(CORPUS.splitlines(), trainer)
    written = json.loads(tokenizer.to_str())
    del written["added_tokens"][3:]
    written = finish(Tokenizer.from_str(json.dumps(written)))
    merges = [" ".join(pair) for pair in written["model"]["merges"]]
    return {**written, "model": {**written["model"], "merges": merges}}


def word_level() -> Json:
    words = dict.fromkeys(["<unk>", *CORPUS.split()])
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return finish(tokenizer)


def unigram() -> Json:
    pieces = ["<unk>", "▁", *sorted({*CORPUS} - {" "}), *sorted({f"▁{word}" for word in CORPUS.split()})]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    return finish(tokenizer)


def build() -> dict[str, Json]:
    return {builder.__name__: builder() for builder in [tiny, gappy, sentencepiece, word_level, unigram]}
