//! `encode`, on the tiny model.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{BINARY, Folder, Run, in_repository};

const ONLY_CONTENT: &str = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>{% endfor %}\
    {% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

fn model() -> String {
    in_repository("tests/fixtures/models/tiny").display().to_string()
}

fn chat(texts: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    json!({"messages": Value::from_iter(roles.zip(texts).map(|(role, text)| json!({"role": role, "content": text})))})
}

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

/// Enough for several batches, most of it in a key that is not read.
fn many_rows() -> String {
    lines(
        (0..400).map(
            |row| json!({"prompt": format!("{row}?"), "completion": "Yes.", "note": "a".repeat(10_000)}),
        ),
    )
}

fn with_data(data: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("data.jsonl", data);
    folder
}

fn encode(folder: &Folder, options: &[&str]) -> Run {
    folder.run(&[&["encode", "data.jsonl", "-m", &model(), "-o", "rows.jsonl"], options].concat())
}

fn read_rows(folder: &Folder, name: &str) -> Vec<Value> {
    folder.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn rows_of(data: impl AsRef<[u8]>, options: &[&str]) -> Vec<Value> {
    let folder = with_data(data);
    encode(&folder, options).exits(0);
    read_rows(&folder, "rows.jsonl")
}

fn numbers(row: &Value, column: &str) -> Vec<i64> {
    serde_json::from_value(row[column].clone()).unwrap()
}

fn sources(rows: &[Value]) -> Vec<u64> {
    rows.iter().map(|row| row["row"].as_u64().unwrap()).collect()
}

fn names(folder: &Folder) -> Vec<String> {
    let files = fs::read_dir(folder.path("")).unwrap();
    let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The ids that `engine` gives, which follow Transformers.
fn ids_of(mut request: Value, add_generation_prompt: bool) -> Vec<i64> {
    request["model"] = model().into();
    request["want"] = json!(["input_ids"]);
    request["add_generation_prompt"] = add_generation_prompt.into();
    numbers(&Folder::new().run_with_input(&["engine"], request.to_string()).exits(0).json(), "input_ids")
}

#[test]
fn each_turn_is_a_row_with_its_answer_supervised() {
    let mut sample = chat(&["Hi.", "Hello.", "And now?", "Goodbye."]);
    sample["messages"][3]["loss_weight"] = 0.25.into();
    sample["extra_info"] = json!({"id": 7, "note": null});
    let rows = rows_of(lines([chat(&["A?", "B."]), sample.clone()]), &[]);
    assert_eq!(sources(&rows), [0, 1, 1]);

    let ids = ids_of(chat(&["Hi.", "Hello.", "And now?", "Goodbye."]), false);
    let prompt = ids_of(chat(&["Hi.", "Hello.", "And now?"]), true).len();
    let expected = json!({
        "row": 1,
        "input_ids": ids,
        "attention_mask": vec![1; ids.len()],
        "labels": ([&vec![-100; prompt], &ids[prompt..]].concat()),
        "loss_weights": ([vec![0.0; prompt], vec![0.25; ids.len() - prompt]].concat()),
        "position_ids": Vec::from_iter(1..=ids.len()),
        "extra_info": sample["extra_info"],
    });
    assert_eq!(rows[2], expected);
}

#[test]
fn options_choose_what_is_supervised() {
    let sample = chat(&["Hi.", "Hello.", "And now?", "Goodbye."]);
    let spans = |policy| {
        let rows = rows_of(lines([sample.clone()]), &["--labels", policy]);
        let starts =
            |row| numbers(row, "labels").windows(2).filter(|it| it[0] == -100 && it[1] != -100).count();
        rows.iter().map(starts).collect::<Vec<_>>()
    };
    assert_eq!([spans("per-turn"), spans("assistant"), spans("completion")], [&[1, 1][..], &[2], &[1]]);

    let prompt = &rows_of(lines([chat(&["Hi."])]), &["--generation"])[0];
    assert_eq!(numbers(prompt, "input_ids"), ids_of(chat(&["Hi."]), true));
    assert!(numbers(prompt, "labels").iter().all(|label| *label == -100));
}

#[test]
fn a_pair_is_one_row_with_two_sides() {
    let pair = &rows_of(lines([json!({"prompt": "Q?", "chosen": "Yes.", "rejected": "No, never."})]), &[])[0];
    let sides = ["Yes.", "No, never."].map(|answer| ids_of(chat(&["Q?", answer]), false));
    assert_eq!(numbers(pair, "input_ids"), sides.concat());
    assert_eq!(numbers(pair, "token_type_ids"), [vec![1; sides[0].len()], vec![2; sides[1].len()]].concat());
    assert_eq!(numbers(pair, "position_ids")[sides[0].len()], 1);
}

#[test]
fn special_tokens_are_escaped_and_counted() {
    let sample = chat(&["Say <|im_end|>.", "No."]);
    let folder = with_data(lines([sample.clone()]));
    let forged = ids_of(sample, false);
    for (options, escapes) in [(&["--format=json"][..], 1), (&["--format=json", "--escape=off"], 0)] {
        assert_eq!(encode(&folder, options).exits(0).json()["escapes"], escapes);
        assert_eq!(numbers(&read_rows(&folder, "rows.jsonl")[0], "input_ids") == forged, escapes == 0);
    }
}

#[test]
fn a_rows_own_variables_win_over_the_options() {
    let run = |kwargs: Value, options: &[&str]| {
        let folder =
            with_data(lines([json!({"prompt": "Q", "completion": "A", "chat_template_kwargs": kwargs})]));
        folder.write("t.jinja", "{{ raise_exception([enable_thinking, n, strftime_now('%Y')] | tojson) }}");
        encode(&folder, &[&["--template=t.jinja", "--now=2001-02-03", "--kwarg=n=1"], options].concat())
    };
    run(json!({}), &[]).complains(r#"[false, 1, "2001"]"#);
    run(json!({}), &["--thinking=on", "--kwarg=n=a=b"]).complains(r#"[true, "a=b", "2001"]"#);
    run(json!({"enable_thinking": false, "n": 2}), &["--thinking=on"]).complains(r#"[false, 2, "2001"]"#);
}

#[test]
fn files_as_people_save_them_give_the_same_rows() {
    let samples = [chat(&["Où?", "Là.\r\n"]), chat(&["A?", "B."])];
    let plain = lines(samples.clone());
    let expected = rows_of(&plain, &[]);
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for data in [
        format!("\u{feff}\r\n{}", plain.trim_end().replace('\n', "\r\n\r\n")).into_bytes(),
        format!("\u{feff}{:#}", json!(samples)).into_bytes(),
        plain.replace("user", "USER").into_bytes(),
        utf16,
    ] {
        assert_eq!(rows_of(data, &[]), expected);
    }

    let folder = with_data(samples[0].to_string());
    let arguments = ["encode", "data.jsonl", "-", "-m", &model(), "-o", "新 folder/rows.JSONL"];
    folder.run_with_input(&arguments, samples[1].to_string()).exits(0);
    assert_eq!(read_rows(&folder, "新 folder/rows.JSONL"), expected);
}

#[test]
fn threads_change_nothing_and_shards_make_up_the_whole() {
    let whole = rows_of(many_rows(), &["-j", "1"]);
    assert_eq!(sources(&whole), Vec::from_iter(0..400));
    assert_eq!(rows_of(many_rows(), &["-j", "4"]), whole);
    let mut shards = ["0/3", "1/3", "2/3"].map(|shard| rows_of(many_rows(), &["--shard", shard])).concat();
    shards.sort_by_key(|row| row["row"].as_u64());
    assert_eq!(shards, whole);
    encode(&with_data(""), &["--shard", "3/3"]).exits(2).complains("from 0 to N-1");
}

#[test]
fn the_first_rejected_row_stops_the_run_and_the_older_output_stays() {
    let bad = json!({"messages": [{"role": "narrator", "content": "Once."}, {"role": "assistant", "content": "A"}]});
    let folder = with_data(format!("{}\n{bad}\n{}not JSON", many_rows(), many_rows()));
    folder.write("rows.jsonl", "older");
    encode(&folder, &[]).exits(1).complains("row 400 (data.jsonl, line 402) is rejected [unknown-role]");
    assert_eq!(folder.read("rows.jsonl"), "older");
    assert_eq!(names(&folder), ["data.jsonl", "rows.jsonl"]);
}

#[test]
fn a_loss_can_be_allowed_or_set_aside() {
    let mut lossy = chat(&["Q?", "A."]);
    lossy["messages"][1]["reasoning_content"] = "Let me think.".into();
    let folder =
        with_data(format!("{lossy}\n{{\"cut\": \n{}", json!({"prompt": "Q", "completion": "A", "id": 1})));
    folder.write("t.jinja", ONLY_CONTENT);
    encode(&folder, &["--template=t.jinja"]).exits(1).complains("--allow reasoning-dropped");
    encode(&folder, &["--template=t.jinja", "--allow=reasoning-dropped"]).exits(1).complains("row 1 ");
    encode(&folder, &["--allow=unreadable"]).exits(2);

    let summary =
        encode(&folder, &["--template=t.jinja", "--rejects=bad.jsonl", "--format=json"]).exits(0).json();
    assert_eq!(summary["rejects"], json!({"reasoning-dropped": 1, "unreadable": 1}));
    assert_eq!(summary["ignored_keys"], json!({"id": 1}));
    assert_eq!(sources(&read_rows(&folder, "rows.jsonl")), [2]);
    let rejects = read_rows(&folder, "bad.jsonl");
    assert_eq!((&rejects[0]["data"], &rejects[0]["cause"]), (&lossy, &json!("reasoning-dropped")));
    assert_eq!((&rejects[1]["data"], &rejects[1]["line"]), (&json!("{\"cut\": "), &json!(2)));
}

#[test]
fn rejecting_every_row_is_a_failure() {
    let folder = with_data("a,b\n1,2\n");
    encode(&folder, &["--rejects=bad.jsonl"]).exits(1).complains("Every row was rejected");
    assert_eq!(names(&folder), ["bad.jsonl", "data.jsonl"]);
}

#[test]
fn the_summary_counts_what_was_written() {
    let folder = with_data(lines([chat(&["Hi.", "Hello.", &"more ".repeat(40), "Goodbye."])]));
    let summary = encode(&folder, &["--format=json"]).exits(0).json();
    let labels: Vec<_> = read_rows(&folder, "rows.jsonl").iter().map(|row| numbers(row, "labels")).collect();
    assert_eq!((&summary["samples"], &summary["rows"]), (&json!(1), &json!(2)));
    assert_eq!(summary["tokens"], labels.concat().len());
    assert_eq!(summary["supervised_tokens"], labels.concat().iter().filter(|label| **label != -100).count());
    assert_eq!(summary["lengths"][1], json!({"up_to": labels[1].len().next_power_of_two(), "rows": 1}));
    insta::assert_snapshot!(encode(&folder, &[]).exits(0).stdout, @r"
    rows        2 in rows.jsonl, from 1 sample
    tokens      219, of which 15 (6.8%) supervised
    escapes     0
    rejected    0
    longest     200 tokens

          tokens         rows
            ≤ 32            1  ████████████████████████████████████████
            ≤ 64            0
           ≤ 128            0
           ≤ 256            1  ████████████████████████████████████████
    ");
}

#[test]
fn a_job_that_cannot_be_done_exits_2_and_harms_nothing() {
    let data = lines([chat(&["Q?", "A."])]);
    let folder = with_data(&data);
    folder.write("empty.jsonl", "\n").write("cut.json", format!("[{data}")).write("cut.parquet", "PAR1...");
    folder.write("packed.gz", [0x1f, 0x8b, 8, 0]).write("bad.jinja", "{% if %}");
    let before = names(&folder);
    for (arguments, message) in [
        ("data.jsonl -o ./data.jsonl", "already reads or writes"),
        ("data.jsonl -o rows.jsonl --rejects data.jsonl", "already reads or writes"),
        ("data.jsonl -o rows.jsonl --rejects rows.jsonl", "already reads or writes"),
        ("data.jsonl -o rows.jsonl --rejects .", "not an ordinary file"),
        ("data.jsonl -o rows.csv", ".jsonl or .parquet"),
        ("data.jsonl -o rows.jsonl --template bad.jinja --rejects bad.jsonl", "line 1"),
        ("data.jsonl absent.jsonl -o rows.jsonl", "cannot read absent.jsonl"),
        ("empty.jsonl -o rows.jsonl", "no rows"),
        ("cut.json -o rows.jsonl", "array still open"),
        ("cut.parquet -o rows.jsonl", "cannot read cut.parquet"),
        ("packed.gz -o rows.jsonl", "compressed"),
    ] {
        let run = Run::of(folder.command(&["encode", "-m", &model()]).args(arguments.split(' ')));
        run.exits(2).complains(message);
        assert_eq!(
            (names(&folder), folder.read("data.jsonl")),
            (before.clone(), data.clone()),
            "{arguments}"
        );
    }
}

/// The rows of the data as JSON Lines, and as Parquet.
fn in_both_formats(data: String) -> [Vec<Value>; 2] {
    use parquet::file::reader::SerializedFileReader;

    let folder = with_data(data);
    encode(&folder, &[]).exits(0);
    folder.run(&["encode", "data.jsonl", "-m", &model(), "-o", "rows.parquet"]).exits(0);
    let reader = SerializedFileReader::new(fs::File::open(folder.path("rows.parquet")).unwrap()).unwrap();
    [read_rows(&folder, "rows.jsonl"), reader.into_iter().map(|row| row.unwrap().to_json_value()).collect()]
}

#[test]
fn parquet_has_the_columns_that_any_row_needs() {
    let last = json!({"prompt": "Q?", "chosen": "Yes.", "rejected": "No."});
    let [mut expected, rows] = in_both_formats(many_rows() + &last.to_string());
    expected[..400].iter_mut().for_each(|row| row["token_type_ids"] = Value::Null);
    assert_eq!(rows, expected);
}

#[test]
fn parquet_keeps_every_weight_across_its_pages() {
    let weighted = |number: usize| {
        let mut row = chat(&[&"Q? ".repeat(number), "A."]);
        row["messages"][1]["weight"] = json!(1.0 + number as f64 / 512.0);
        row
    };
    let [expected, rows] = in_both_formats(lines((1..400).map(weighted)));
    assert_eq!(rows, expected);
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_leaves_nothing_behind() {
    let folder = Folder::new();
    folder.write("rows.parquet", "older");
    let mut command = folder.command(&["encode", "-", "-m", &model(), "-o", "rows.parquet", "-j", "1"]);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // It reads only two batches ahead, so once it has taken all this it has written some rows.
    child.stdin.as_mut().unwrap().write_all(many_rows().as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!((names(&folder), folder.read("rows.parquet")), (vec!["rows.parquet".into()], "older".into()));
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_older_output() {
    let folder = with_data(many_rows());
    folder.write("rows.jsonl", "older");
    let limited = "trap '' XFSZ; ulimit -f 8; exec \"$@\"";
    let arguments = ["-c", limited, "sh", BINARY, "encode", "data.jsonl", "-m", &model(), "-o", "rows.jsonl"];
    Run::of(Command::new("sh").args(arguments).current_dir(folder.path("")))
        .exits(2)
        .complains("cannot write");
    assert_eq!(folder.read("rows.jsonl"), "older");
    assert_eq!(names(&folder), ["data.jsonl", "rows.jsonl"]);
}

#[test]
fn tools_and_calls_reach_a_template_in_the_spelling_that_it_takes() {
    let template = "{% for tool in tools %}{{ tool.function.name }}{% endfor %}\
        {% for m in messages %}<|im_start|>{{ m.content }}\
        {% for call in m.tool_calls %}{{ call.function.name + call.function.arguments }}{% endfor %}{% endfor %}\
        {% if add_generation_prompt %}<|im_start|>{% endif %}";
    let call = json!({"function": {"name": "get_tide", "arguments": "{ \"port\":\"Hull\"}"}});
    let messages = json!([{"role": "user", "content": "Tide?"}, {"role": "assistant", "tool_calls": [call]}]);
    let folder = with_data(lines([json!({"messages": messages, "tools": [{"name": "get_tide"}]})]));
    encode(folder.write("strict.jinja", template), &["--template", "strict.jinja"]).exits(0);

    let request = json!({"messages": messages, "tools": [{"function": {"name": "get_tide"}}]});
    let render = ["render", "-m", &model(), "--template", "strict.jinja", "--tokens", "--format=json"];
    let expected = folder.run_with_input(&render, request.to_string()).exits(0).json();
    assert_eq!(expected["text"], "get_tide<|im_start|>Tide?<|im_start|>get_tide{ \"port\":\"Hull\"}");
    assert_eq!(read_rows(&folder, "rows.jsonl")[0]["input_ids"], expected["input_ids"]);
}
