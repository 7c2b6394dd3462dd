"""Seeded, distinct conversations, with about the word statistics of real ones."""

import itertools
import json
import random
import re
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FEW_ROUNDS = range(2, 5)
MORE_ROUNDS = range(5, 9)


class Writer:
    """Draws words from a tokenizer's vocabulary by Zipf's law, so that its caches hit as they do on prose."""

    def __init__(self, tokenizer_file: Path, seed: int) -> None:
        vocabulary = json.loads(tokenizer_file.read_text(encoding="utf-8"))["model"]["vocab"]
        self.words = [token[1:] for token in vocabulary if re.fullmatch("[Ġ▁][A-Za-z]{2,}", token)]
        self.cumulative = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(self.words))))
        self.random = random.Random(seed)

    def draw(self, count: int) -> list[str]:
        return self.random.choices(self.words, cum_weights=self.cumulative, k=count)

    def sentence(self) -> str:
        words = self.draw(self.random.randint(6, 18))
        # Names, numbers and other scripts, which no cache has seen.
        rare = [words[0] + words[1], str(self.random.randrange(10**5)), words[2] + ",", "café", "数据"]
        words[self.random.randrange(len(words))] = self.random.choice(rare)
        return " ".join(words).capitalize() + self.random.choice("...?!")

    def text(self, most_sentences: int) -> str:
        sentences = (self.sentence() for _ in range(self.random.randint(1, most_sentences)))
        return "".join(sentence + self.random.choice("    \n") for sentence in sentences).rstrip()

    def tool(self) -> Json:
        properties = {name: {"type": "string", "description": self.sentence()} for name in self.draw(3)}
        parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
        function = {"name": "_".join(self.draw(2)), "description": self.sentence(), "parameters": parameters}
        return {"type": "function", "function": function}

    def tool_use(self, tool: Json) -> list[Json]:
        name, identity = tool["function"]["name"], f"{self.random.randrange(10**9):09}"
        arguments = {key: " ".join(self.draw(2)) for key in tool["function"]["parameters"]["properties"]}
        call = {"id": identity, "type": "function", "function": {"name": name, "arguments": arguments}}
        result = json.dumps({"result": self.text(2)}, ensure_ascii=False)
        return [
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "name": name, "tool_call_id": identity, "content": result},
        ]

    def conversation(self, rounds: int, *, with_tools: bool) -> Json:
        """A round is a question and its answer, at times with a tool call between them."""
        tools = [self.tool() for _ in range(self.random.randint(1, 2))] if with_tools else None
        messages: list[Json] = []
        for _ in range(rounds):
            messages.append({"role": "user", "content": self.text(2)})
            if tools and self.random.random() < 0.45:
                messages += self.tool_use(self.random.choice(tools))
            messages.append({"role": "assistant", "content": self.text(8)})
        return {"messages": messages, "tools": tools}

    def data_set(self, count: int, rounds: range) -> list[Json]:
        """Each number of rounds in turn, and tools in three conversations of five."""
        lengths = itertools.cycle(rounds)
        return [self.conversation(next(lengths), with_tools=index % 5 < 3) for index in range(count)]
