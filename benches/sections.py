"""One function for each kind of work. Each runs both sides on the same input and compares their output."""

import json
import shutil
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from conversations import FEW_ROUNDS, MORE_ROUNDS, Json
from measure import Command, Comparison, median_run, run
from workbench import ROOT, Workbench

Comparisons = Iterator[Comparison]
Cells = list[Json | None]

# Its tokenizer loads at once, so a process that uses it spends its time on the images.
TINY_MODEL = ROOT / "tests/fixtures/models/tiny"


@dataclass(frozen=True)
class Size:
    name: str
    # The rounds of each generated conversation, and how many conversations a timed loop gets.
    rounds: int
    conversations: int
    # The conversations of a data set.
    rows: int
    image_width: int


SMALL = Size("small", rounds=3, conversations=20, rows=3_000, image_width=320)
LARGE = Size("large", rounds=30, conversations=3, rows=30_000, image_width=1920)


def conversations(bench: Workbench, size: Size, times: int = 1) -> list[list[Json]]:
    """Those without tools and those with them, apart, because many templates refuse the latter."""
    count = bench.scaled(size.conversations * times)
    if bench.data_file:
        rows = bench.given_rows
        rows = rows if size is SMALL else sorted(rows, key=lambda row: -len(row["messages"]))
        groups = [[row for row in rows if bool(row["tools"]) == tools][:count] for tools in (False, True)]
        return [group for group in groups if group]
    writer = bench.writer()
    return [[writer.conversation(size.rounds, with_tools=it) for _ in range(count)] for it in (False, True)]


def timing_job(bench: Workbench, subjects: list[Path], groups: list[list[Json]]) -> Path:
    data = [str(bench.save(f"requests-{index}.jsonl", group)) for index, group in enumerate(groups)]
    return bench.save("job.json", [{"subjects": list(map(str, subjects)), "data": data}])


def matches(cell: Json | None, reference: Json | None) -> bool:
    return (cell and cell["checksum"]) == (reference and reference["checksum"])


def text(bench: Workbench, size: Size) -> Comparisons:
    """The library's `render` over all of TRL's templates, on one core."""
    tokens = {"chat_template_kwargs": {"bos_token": "<s>", "eos_token": "</s>"}}
    groups = [[request | tokens for request in group] for group in conversations(bench, size)]
    templates = sorted(bench.templates.glob("*.jinja"))
    job = timing_job(bench, templates, groups)
    ours: Cells = run([bench.library, "text", job]).json()
    reference: Cells = run(bench.peer("text", job)).json()
    peers: dict[str, Cells] = {"Transformers": reference}
    peers |= {
        name: run([bench.rust_peers, name, job]).json() for name in ("hf-chat-template", "llm-tokenizer")
    }
    for name, cells in peers.items():
        # A peer is timed only where it gives Transformers' text.
        times = [
            (mine["seconds"], theirs["seconds"], len(group))
            for mine, theirs, right, group in zip(
                ours, cells, reference, groups * len(templates), strict=True
            )
            if mine and theirs and matches(theirs, right)
        ]
        mine_in_all, theirs_in_all, count = map(sum, zip(*times, strict=True))
        median = statistics.median(theirs / mine for mine, theirs, _ in times)
        yield Comparison(
            f"Text of a conversation, {size.name}",
            name,
            mine_in_all / count,
            theirs_in_all / count,
            agree=all(map(matches, ours, reference)),
            target=20 if name == "Transformers" else 2,
            note=f"{len(times)} of {len(cells)} pairs of template and data; median {median:.1f}x",
        )


def masks(bench: Workbench, size: Size) -> Comparisons:
    """The library's ids and assistant masks, on one core."""
    requests = sum(conversations(bench, size, times=25), [])
    job = timing_job(bench, [bench.model("qwen3_training")], [requests])
    (ours,), (theirs,) = run([bench.library, "masks", job]).json(), run(bench.peer("masks", job)).json()
    seconds = ours["seconds"] / len(requests), theirs["seconds"] / len(requests)
    yield Comparison(
        f"Ids and masks, {size.name}", "Transformers", *seconds, matches(ours, theirs), target=15
    )


def encode(bench: Workbench, size: Size) -> Comparisons:
    """`encode` to Parquet with per-turn labels, as a whole process."""
    # The longer a conversation, the more of its prefixes' work is shared.
    for rounds in [FEW_ROUNDS, MORE_ROUNDS] if size is LARGE and not bench.data_file else [FEW_ROUNDS]:
        rows = bench.data_set(bench.scaled(size.rows), rounds)
        lengths = "" if bench.data_file else f" of {rounds[0]} to {rounds[-1]} rounds"
        yield from encode_rows(bench, size, rows, f"`encode` of {len(rows):,} conversations{lengths}")


def encode_rows(bench: Workbench, size: Size, rows: list[Json], name: str) -> Comparisons:
    model = bench.model("qwen3")
    tenth = rows[: max(1, len(rows) // 10)]
    data, part = bench.save("data.jsonl", rows), bench.save("tenth.jsonl", tenth)
    mine, theirs = bench.folder / "ours.parquet", bench.folder / "theirs.parquet"

    def command(data: Path, threads: int) -> Command:
        return [bench.binary, "encode", data, "-m", model, "-o", mine, "-j", str(threads), "--format", "json"]

    def outputs_agree() -> bool:
        return run(bench.peer("digest", mine)).stdout == run(bench.peer("digest", theirs)).stdout

    ours = median_run(command(data, 1))
    summary = ours.json()
    work, turns = f"{name}, a turn", summary["rows"]
    plain = median_run([bench.rust_peers, "encode", model, data, theirs])
    against = "MiniJinja and tokenizers loop"
    yield Comparison(work, against, ours.cpu / turns, plain.cpu / turns, outputs_agree(), target=2)
    plain = median_run([bench.rust_peers, "encode", model, data])
    agree = plain.json() == [summary["tokens"], summary["supervised_tokens"]]
    note = "only the counts are compared"
    yield Comparison(work, "The same, writing nothing", ours.cpu / turns, plain.cpu / turns, agree, note=note)

    is_whole = bench.whole or size is SMALL
    share = run(command(data if is_whole else part, 1)).json()["tokens"] / summary["tokens"]
    python = run(bench.peer("encode", model, data if is_whole else part, theirs))
    cpu = python.cpu + python.json() * (1 / share - 1)
    note = "" if is_whole else "its loop ran on a tenth, and is scaled by tokens"
    yield Comparison(
        work, "Transformers loop", ours.cpu / turns, cpu / turns, outputs_agree(), "CPU", 20, note
    )

    work = f"{name}, two threads"
    two, fewer = median_run(command(data, 2)), run(command(part, 2))
    yield Comparison(work, "One thread", two.wall, ours.wall, two.stdout == ours.stdout, "wall", 1.7)
    yield Comparison(
        work, "A tenth of the rows", two.megabytes, fewer.megabytes, None, "MB", note="peak memory"
    )


def render(bench: Workbench, size: Size) -> Comparisons:
    """One `render`, as a whole process."""
    rounds = size.rounds if size is SMALL else 1000
    request = bench.save("request.json", [bench.writer().conversation(rounds, with_tools=True)])
    model = bench.model("qwen3")
    command: Command = [bench.binary, "render", "-m", model, request]
    ours, theirs = median_run(command), median_run(bench.peer("render", model, request, "text"))
    agree = ours.stdout.decode() == theirs.json()
    yield Comparison(f"`render` of {rounds} rounds", "Python", ours.wall, theirs.wall, agree, "wall", 100)

    ours = median_run([*command, "--tokens", "--format", "json"])
    theirs = median_run(bench.peer("render", model, request, "input_ids"))
    agree = ours.json()["input_ids"] == theirs.json()
    yield Comparison(
        f"`render --tokens` of {rounds} rounds", "Python", ours.wall, theirs.wall, agree, "wall", 5
    )


def check_command(bench: Workbench, size: Size) -> Command:
    return [
        bench.binary,
        "check",
        "--root",
        ROOT,
        "--format",
        "json",
        *(["smollm2"] if size is SMALL else []),
    ]


def check(bench: Workbench, size: Size) -> Comparisons:
    """`check` on one model, and on the whole suite."""
    command = check_command(bench, size)
    ours = median_run(command)
    theirs = run([*command, "--engine", "transformers", "--python", bench.python])
    mine, others = ours.json()["summary"], theirs.json()["summary"]
    agree = mine["trials"] == others["trials"] and mine["failed"] == others["failed"] == 0
    work, target = f"`check` of {mine['trials']:,} trials", 25 if size is LARGE else None
    yield Comparison(work, "`--engine transformers`", ours.wall, theirs.wall, agree, "wall", target)


def trials(bench: Workbench, size: Size) -> Comparisons:
    """The same trials as `cargo test` runs them."""
    runner = median_run([bench.trial_runner, "--quiet", *(["smollm2"] if size is SMALL else [])])
    checked = median_run(check_command(bench, size))
    work = f"`cargo test` of {checked.json()['summary']['trials']:,} trials"
    yield Comparison(work, "`check`", runner.wall, checked.wall, None, "wall")


def engine(bench: Workbench, size: Size) -> Comparisons:
    """`engine` answering the protocol with text, ids and masks, as a whole process."""
    fields = {"model": str(bench.model("qwen3_training")), "want": ["text", "input_ids", "assistant_masks"]}
    rows = bench.data_set(bench.scaled(size.rows // 10))
    requests = bench.save(
        "protocol.jsonl", ({"id": index, **fields, **row} for index, row in enumerate(rows))
    )
    ours = median_run([bench.binary, "engine"], requests)
    theirs = run([bench.light_python, ROOT / "scripts/reference/serve.py"], requests)
    mine, others = ([json.loads(line) for line in each.stdout.splitlines()] for each in (ours, theirs))
    yield Comparison(
        f"`engine` on {len(rows):,} requests", "Transformers", ours.cpu, theirs.cpu, mine == others
    )


def audit(bench: Workbench, size: Size) -> Comparisons:
    """`audit` of a short template and of a long one, against importing and running TRL's three probes."""
    name = "qwen2_5" if size is SMALL else "gptoss"
    model = bench.model(name)
    ours = median_run([bench.binary, "audit", model], may_find_faults=True)
    theirs = median_run(bench.peer("probes", model))
    yield Comparison(f"`audit` of `{name}`", "TRL's probes", ours.wall, theirs.wall, None, "wall", 10)


def diff(bench: Workbench, size: Size) -> Comparisons:
    """`diff` of a template and TRL's rewrite of it."""
    name = "qwen2_5" if size is SMALL else "gptoss"
    models = bench.model(name), bench.model(f"{name}_training")
    ours = median_run([bench.binary, "diff", *models, "--format", "json"], may_find_faults=True)
    count = ours.json()["summary"]["requests"]
    writer = bench.writer()
    data = bench.save(
        "data.jsonl", (writer.conversation(1, with_tools=index % 2 == 0) for index in range(count))
    )
    theirs = run(bench.peer("diff", *models, data))
    note = f"the loop only counts differences, in {count:,} other conversations of one round"
    yield Comparison(f"`diff` of `{name}`", "Transformers loop", ours.cpu, theirs.cpu, None, note=note)


def images(bench: Workbench, size: Size) -> Comparisons:
    """`encode` of PNG and JPEG files to safetensors, as a whole process, against the processor's loop."""
    folder, count = bench.folder / "images", bench.scaled(20)
    for family in ("smolvlm2", "qwen2-vl", "gemma3-vision"):
        shutil.rmtree(folder, ignore_errors=True)
        arguments = ROOT / "cases/models" / family, TINY_MODEL, folder, str(size.image_width), str(count)
        peer: Command = [bench.python, ROOT / "benches/image_peer.py"]
        theirs = run([*peer, *arguments, bench.binary]).json()
        command: Command = [bench.binary, "encode", folder / "data.jsonl", "-m", folder / "model", "-j", "1"]
        ours = median_run([*command, "-o", folder / "rows.jsonl"])
        work = f"An image {size.image_width} wide, `{family}`"
        seconds = ours.cpu / count, theirs["seconds"] / count
        yield Comparison(work, "Transformers' processor", *seconds, theirs["agree"], target=2)
    shutil.rmtree(folder)


ALL: list[Callable[[Workbench, Size], Comparisons]] = [
    text,
    masks,
    encode,
    render,
    engine,
    audit,
    diff,
    images,
    check,
    trials,
]
