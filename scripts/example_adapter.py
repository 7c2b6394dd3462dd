"""An adapter for a ChatML renderer. Try it: chatparity check --engine 'cmd:python3 example_adapter.py'."""

import json
import sys
from typing import Any


def render(request: dict[str, Any]) -> str:
    """Call your own renderer here. request["model"] is a folder, or a .jinja file."""
    turns = [f"<|im_start|>{m['role']}\n" + m["content"] + "<|im_end|>\n" for m in request["messages"]]
    return "".join(turns) + ("<|im_start|>assistant\n" if request.get("add_generation_prompt") else "")


for line in sys.stdin.buffer:
    request = json.loads(line)
    response: dict[str, Any] = {"id": request["id"]}
    try:
        if any(request.get(field) for field in ("tools", "chat_template", "continue_final_message")):
            response["unsupported"] = "plain conversations only"
        else:
            response["text"] = render(request)
    except (KeyError, TypeError) as error:
        response["error"] = {"kind": "render", "message": repr(error)}
    print(json.dumps(response), flush=True)
