"""Answers requests that want `features` with the model's real processor."""

import copy
import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import transformers
from numpy.typing import NDArray
from transformers.video_utils import load_video

Json = dict[str, Any]

TEXT_FIELDS = {"input_ids", "attention_mask", "assistant_masks", "token_type_ids", "mm_token_type_ids"}

# The digest's layout is that of src/media/digest.rs.
PROBES = 40
RUN = 8
ROW_STRIDE = 2_654_435_769
COLUMN_STRIDE = 3_037_000_499

PIXEL_TOLERANCE_IN_LEVELS = 2
FLOAT_TOLERANCE = 1e-3
RESAMPLED_TOLERANCE = 0.05


@functools.lru_cache(maxsize=4)
def load_processor(model: str) -> Any:
    processor = transformers.AutoProcessor.from_pretrained(model, trust_remote_code=False)
    if hasattr(processor, "video_processor"):
        processor.video_processor.fetch_videos = fetch_videos
    return processor


def fetch_videos(paths: list[str], sample_indices_fn: Any = None) -> list[tuple[Any, ...]]:
    """Has Transformers decode with PyAV, which unlike its default needs no system libraries."""
    videos = [load_video(path, backend="pyav", sample_indices_fn=sample_indices_fn) for path in paths]
    return list(zip(*videos, strict=True))


def addresses(messages: list[Json]) -> Iterator[tuple[Json, str]]:
    """Each place that names a file, as a dict and its key."""
    for message in messages:
        content = message.get("content")
        for part in content if isinstance(content, list) else []:
            if part.get("type") in ("image", "image_url", "video", "audio"):
                holder = part["image_url"] if isinstance(part.get("image_url"), dict) else part
                keys = (part["type"], "url", "path", "base64")
                yield from ((holder, key) for key in keys if isinstance(holder.get(key), str))


def with_paths_resolved(messages: list[Json], root: str | None) -> list[Json]:
    messages = copy.deepcopy(messages)
    for holder, key in addresses(messages):
        if root and os.path.isfile(path := os.path.join(root, holder[key])):
            holder[key] = path
    return messages


def process(processor: Any, messages: list[Json], request: Json, masks: bool = False) -> Json:
    """The processor's output for these messages, under the request's settings."""
    output = processor.apply_chat_template(
        messages,
        tools=request.get("tools"),
        documents=request.get("documents"),
        chat_template=request.get("chat_template"),
        add_generation_prompt=request.get("add_generation_prompt", False),
        continue_final_message=request.get("continue_final_message", False),
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        return_assistant_tokens_mask=masks,
        processor_kwargs={"return_mm_token_type_ids": True},
        **(request.get("chat_template_kwargs") or {}),
    )
    return {name: np.asarray(value) for name, value in output.items()}


def digest(tensor: NDArray[Any]) -> list[float]:
    values = tensor.reshape(-1)
    if values.size <= PROBES:
        return [round(float(value), 5) for value in values]
    width = tensor.shape[-1]
    run = min(RUN, width)
    means = [values.sum() if tensor.dtype.kind == "i" else values.mean(dtype=np.float64)]
    for probe in range(1, PROBES + 1):
        columns = width - run + 1 if probe % 2 == 0 else (width - run) // 32 + 1
        row = (probe * ROW_STRIDE % 2**32 * (values.size // width)) >> 32
        start = row * width + ((probe * COLUMN_STRIDE % 2**32 * columns) >> 32)
        means.append(values[start : start + run].mean(dtype=np.float64))
    # Later digits depend on the processor that did the arithmetic.
    return [round(float(mean), 4) + 0.0 for mean in means]


def token_types(output: Json) -> NDArray[Any]:
    """Gemma 3 renames `mm_token_type_ids`, and Idefics3 leaves them out when there is no image."""
    types = output.get("mm_token_type_ids", output.get("token_type_ids", np.zeros_like(output["input_ids"])))
    return np.asarray(types[0])


def level(processor: Any, name: str) -> float:
    """What one of 255 levels comes to in the narrowest channel of the tensor of this name."""
    source = processor.video_processor if name.endswith("videos") else processor.image_processor
    return float(source.rescale_factor / (min(source.image_std) if source.do_normalize else 1))


def tolerance(processor: Any, name: str, tensor: NDArray[Any], messages: list[Json]) -> float:
    if tensor.dtype.kind == "i":
        return 0
    if name.startswith("pixel_values"):
        return round(PIXEL_TOLERANCE_IN_LEVELS * level(processor, name), 4)
    if name == "input_features":
        files = [holder[key] for holder, key in addresses(messages) if os.path.isfile(holder[key])]
        if any(
            soundfile.info(file).samplerate != processor.feature_extractor.sampling_rate for file in files
        ):
            return RESAMPLED_TOLERANCE
    return FLOAT_TOLERANCE


def answer(request: Json) -> Json:
    if request.get("labels") or request.get("rejected") or request.get("escape"):
        return {
            "unsupported": "with media, the reference gives masks and the prompt, but no labels or escaping"
        }
    if Path(request["model"]).is_file():
        return {"unsupported": "a bare template has no processor"}
    messages = with_paths_resolved(request["messages"], request.get("media_root"))
    if any(holder[key].startswith(("http://", "https://")) for holder, key in addresses(messages)):
        return {"unsupported": "URLs are never fetched"}
    processor = load_processor(request["model"])
    if not isinstance(processor, transformers.ProcessorMixin):
        return {"unsupported": "the model has no media processor"}

    want = request["want"]
    output = process(processor, messages, request, masks="assistant_masks" in want)
    ids = output["input_ids"][0].tolist()
    result: Json = {
        field: output[field][0].tolist() for field in ("input_ids", "assistant_masks") if field in want
    }
    if "text" in want:
        # The processor does not return the text that it expanded.
        result["text"] = processor.tokenizer.decode(ids, clean_up_tokenization_spaces=False)
    if "prompt" in want:
        try:
            prompt = process(processor, messages[:-1], request | {"add_generation_prompt": True})[
                "input_ids"
            ][0]
        except Exception:
            prompt = np.zeros(0, int)
        result["prompt"] = {
            "length": len(prompt),
            "shared": len(os.path.commonprefix([prompt.tolist(), ids])),
        }
    result["mm_token_type_ids"] = token_types(output).tolist()
    result["features"] = {
        name: {
            "shape": list(tensor.shape),
            "values": digest(tensor),
            "tolerance": tolerance(processor, name, tensor, messages),
        }
        for name, tensor in sorted(output.items())
        if name not in TEXT_FIELDS
    }
    return result
