//! Images, video and audio through `render` and `encode`. The gate holds their values to Transformers'.

#![cfg(feature = "media")]

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::Command;

use safetensors::SafeTensors;
use serde_json::{Value, json};

use crate::support::{Folder, Run, in_repository};

const MEDIA_TOKENS: [&str; 7] = [
    "<|image_pad|>",
    "<|video_pad|>",
    "<|AUDIO|>",
    "<|vision_start|>",
    "<|vision_end|>",
    "<|audio_bos|>",
    "<|audio_eos|>",
];
/// The first three of them follow the tiny tokenizer's own tokens.
const IMAGE: i64 = 453;
const VIDEO: i64 = 454;
const AUDIO: i64 = 455;

/// A folder with `model/`, which is a processor of the media cases over the tiny tokenizer, and their files in `data/`.
fn workplace(processor: &str) -> Folder {
    let folder = Folder::new();
    for (from, to) in [(format!("cases/models/{processor}"), "model"), ("cases/media".into(), "data")] {
        for file in fs::read_dir(in_repository(&from)).unwrap().map(Result::unwrap) {
            folder.write(&format!("{to}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
    }
    let tiny = fs::read(in_repository("tests/fixtures/models/tiny/tokenizer.json")).unwrap();
    let mut tokenizer: Value = serde_json::from_slice(&tiny).unwrap();
    let added = tokenizer["added_tokens"].as_array_mut().unwrap();
    for (id, token) in (IMAGE..).zip(MEDIA_TOKENS) {
        let mut special = added[0].clone();
        (special["id"], special["content"]) = (id.into(), token.into());
        added.push(special);
    }
    folder.write("model/tokenizer.json", tokenizer.to_string());
    folder.write("model/tokenizer_config.json", json!({"eos_token": "<|im_end|>"}).to_string());
    folder
}

fn part(kind: &str, path: &str) -> Value {
    json!({"type": kind, "path": path})
}

fn text(words: &str) -> Value {
    json!({"type": "text", "text": words})
}

fn user(parts: impl IntoIterator<Item = Value>) -> Value {
    json!({"role": "user", "content": Value::from_iter(parts)})
}

fn assistant(parts: impl IntoIterator<Item = Value>) -> Value {
    json!({"role": "assistant", "content": Value::from_iter(parts)})
}

fn about(kind: &str, path: &str) -> Value {
    json!({"messages": [user([part(kind, path), text("What?")]), assistant([text("Waves.")])]})
}

fn only_text() -> Value {
    json!({"messages": [user([text("What?")]), assistant([text("Waves.")])]})
}

fn encoding(folder: &Folder, samples: &[Value], options: &[&str]) -> Command {
    folder
        .write("data/samples.jsonl", samples.iter().map(|sample| format!("{sample}\n")).collect::<String>());
    folder
        .command(&[&["encode", "data/samples.jsonl", "-m", "./model", "-o", "rows.jsonl"], options].concat())
}

fn encode(folder: &Folder, samples: &[Value], options: &[&str]) -> Run {
    Run::of(&mut encoding(folder, samples, options))
}

fn read_lines(folder: &Folder, name: &str) -> Vec<Value> {
    folder.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn rows(folder: &Folder, samples: &[Value], options: &[&str]) -> Vec<Value> {
    encode(folder, samples, options).exits(0);
    read_lines(folder, "rows.jsonl")
}

fn column(row: &Value, name: &str) -> Vec<i64> {
    serde_json::from_value(row[name].clone()).unwrap()
}

/// The lengths of the runs of one value.
fn runs(values: &[i64], wanted: i64) -> Vec<usize> {
    values.chunk_by(|a, b| a == b).filter(|run| run[0] == wanted).map(<[_]>::len).collect()
}

fn trained(row: &Value) -> Vec<i64> {
    let labelled = column(row, "labels").into_iter().zip(column(row, "input_ids"));
    labelled
        .filter(|(label, _)| *label != -100)
        .inspect(|(label, id)| assert_eq!(label, id))
        .map(|(_, id)| id)
        .collect()
}

/// The shape of each tensor in each of a row's files.
fn shapes(folder: &Folder, row: &Value) -> Value {
    let of_file = |name: &Value| {
        let bytes = fs::read(folder.path(name.as_str().unwrap())).unwrap();
        let tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
        Value::from_iter(tensors.into_iter().map(|(name, tensor)| (name, tensor.shape().to_vec())))
    };
    row["features"].as_array().unwrap().iter().map(of_file).collect()
}

fn image_of(patches: usize) -> Value {
    json!({"pixel_values": [patches, 1176], "image_grid_thw": [1, 3]})
}

#[test]
fn render_expands_placeholders_only_when_it_shows_tokens() {
    let folder = workplace("qwen2-vl");
    folder.write("data/chat.json", about("image", "wide.png").to_string());
    let render = |options: &[&str]| {
        folder.run(&[&["render", "-m", "./model", "data/chat.json"], options].concat()).exits(0)
    };
    assert_eq!(render(&[]).stdout.matches(MEDIA_TOKENS[0]).count(), 1);

    let answer = render(&["--tokens", "--format=json"]).json();
    assert_eq!(runs(&column(&answer, "input_ids"), IMAGE), [8]);
    assert_eq!(runs(&column(&answer, "mm_token_type_ids"), 1), [8]);
    assert_eq!(answer["features"]["pixel_values"]["shape"], json!([32, 1176]));
    let mask = column(&answer, "assistant_masks");
    let masked = column(&answer, "input_ids").into_iter().zip(mask).filter(|(_, mark)| *mark == 1);
    let reply = trained(&rows(&folder, &[only_text()], &["--labels=assistant"])[0]);
    assert_eq!(masked.map(|(id, _)| id).collect::<Vec<_>>(), reply);
}

#[test]
fn labels_follow_the_expansion_and_each_distinct_file_is_stored_once() {
    let folder = workplace("qwen2-vl");
    fs::copy(folder.path("data/wide.png"), folder.path("in-the-current-folder.jpg")).unwrap();
    let sample = json!({"messages": [
        user([part("image", "wide.png"), text("And"), part("image", "dot.png")]),
        assistant([text("Waves.")]),
        user([part("image", "in-the-current-folder.jpg")]),
        assistant([text("Waves.")]),
    ]});
    let [first, second, plain] = &rows(&folder, &[sample, only_text()], &[])[..] else {
        panic!("not 3 rows")
    };

    assert_eq!(runs(&column(first, "input_ids"), IMAGE), [8, 4]);
    assert_eq!(runs(&column(second, "input_ids"), IMAGE), [8, 4, 8]);
    let images: Vec<i64> = column(second, "input_ids").iter().map(|id| (*id == IMAGE).into()).collect();
    assert_eq!(column(second, "mm_token_type_ids"), images);
    assert_eq!([trained(first), trained(second)], [trained(plain), trained(plain)]);

    assert_eq!(shapes(&folder, second), json!([image_of(32), image_of(16), image_of(32)]));
    assert_eq!(second["features"][0], second["features"][2]);
    assert_eq!(fs::read_dir(folder.path("rows.features")).unwrap().count(), 2);
    assert!(plain.get("features").is_none());
}

#[test]
fn without_features_the_tokens_are_the_same_and_only_headers_are_read() {
    let folder = workplace("qwen2-vl");
    let whole = fs::read(folder.path("data/wide.png")).unwrap();
    folder.write("data/header.png", &whole[..100]);
    let counted = rows(&folder, &[about("image", "header.png")], &["--no-features"]);
    assert!(!folder.path("rows.features").exists());

    let mut decoded = rows(&folder, &[about("image", "wide.png")], &[]);
    decoded[0].as_object_mut().unwrap().remove("features").unwrap();
    assert_eq!(counted, decoded);
}

#[test]
fn a_pair_carries_the_media_of_both_sides() {
    let folder = workplace("qwen2-vl");
    let pair = json!({
        "prompt": [user([part("image", "wide.png")])],
        "chosen": [assistant([text("Waves.")])],
        "rejected": [assistant([part("image", "dot.png")])],
    });
    let row = &rows(&folder, &[pair], &[])[0];
    let sides = column(row, "token_type_ids").into_iter().zip(column(row, "mm_token_type_ids"));
    let sides: Vec<_> = sides.map(|(side, is_image)| side * is_image).collect();
    assert_eq!((runs(&sides, 1), runs(&sides, 2)), (vec![8], vec![8, 4]));
    assert_eq!(shapes(&folder, row), json!([image_of(32), image_of(32), image_of(16)]));
}

#[test]
fn a_video_is_sampled_when_asked() {
    let folder = workplace("qwen2-vl");
    for (options, steps) in [(&[][..], 21), (&["--kwarg=fps=2"], 4)] {
        let row = &rows(&folder, &[about("video", "four-seconds.avi")], options)[0];
        assert_eq!(runs(&column(row, "input_ids"), VIDEO), [6 * steps]);
        assert_eq!(runs(&column(row, "mm_token_type_ids"), 2), [6 * steps]);
        let expected = json!([{"pixel_values_videos": [24 * steps, 1176], "video_grid_thw": [1, 3]}]);
        assert_eq!(shapes(&folder, row), expected);
    }
}

#[test]
fn sound_past_the_processors_limit_is_a_loss() {
    let folder = workplace("qwen2-audio");
    let samples = [about("audio", "mono.wav"), about("audio", "over-30-seconds.flac")];
    encode(&folder, &samples, &[]).exits(1).complains("row 1").complains("[media-truncated]");
    let rows = rows(&folder, &samples, &["--allow=media-truncated"]);
    assert_eq!(
        rows.iter().flat_map(|row| runs(&column(row, "input_ids"), AUDIO)).collect::<Vec<_>>(),
        [19, 750]
    );
    let expected = json!([{"input_features": [1, 128, 3000], "feature_attention_mask": [1, 3000]}]);
    assert_eq!(shapes(&folder, &rows[0]), expected);
}

#[test]
fn a_bad_file_rejects_just_its_row() {
    let folder = workplace("qwen2-vl");
    let [png, mut jpeg, video] = ["wide.png", "turned.jpg", "odd-frames.mp4"]
        .map(|name| fs::read(folder.path("data").join(name)).unwrap());
    folder.write("data/half.png", &png[..png.len() / 2]).write("data/half.mp4", &video[..video.len() / 2]);
    let frame_header = memchr::memmem::find(&jpeg, &[0xFF, 0xC0]).unwrap();
    jpeg[frame_header + 5..][..4].fill(0xEE);
    folder.write("data/huge.jpg", jpeg).write("data/page.png", "<html>Not found</html>");

    let faults = [
        ("image", "absent.png", "no such file"),
        ("image", "half.png", "truncated"),
        ("video", "half.mp4", "truncated"),
        ("image", "page.png", "not a JPEG, PNG"),
        ("video", "mono.wav", "not a video"),
        ("image", "huge.jpg", "61166 x 61166 pixels is too large"),
        ("image", "too-narrow.png", "aspect ratio"),
    ];
    let mut samples: Vec<_> = faults.iter().map(|(kind, path, _)| about(kind, path)).collect();
    samples.push(about("image", "wide.png"));
    assert_eq!(rows(&folder, &samples, &["--rejects=rejects.jsonl"]).len(), 1);
    let rejects = read_lines(&folder, "rejects.jsonl");
    assert_eq!(rejects.len(), faults.len());
    for ((kind, path, words), reject) in faults.iter().zip(rejects) {
        let message = reject["message"].as_str().unwrap();
        assert!(
            message.contains(&format!("messages[0]: {kind} {path}")) && message.contains(words),
            "{message}"
        );
        assert_eq!(reject["cause"], "bad-media");
    }
}

#[test]
fn a_failed_run_leaves_no_features() {
    let folder = workplace("qwen2-vl");
    encode(&folder, &[about("image", "wide.png"), about("image", "absent.png")], &[]).exits(1);
    let mut left: Vec<_> =
        fs::read_dir(folder.path("")).unwrap().map(|file| file.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["data", "model"]);
}

#[test]
fn a_url_is_never_fetched() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/file", listener.local_addr().unwrap());
    let folder = workplace("qwen2-vl");
    for kind in ["image", "video"] {
        encode(&folder, &[about(kind, &url)], &[]).exits(1).complains("URLs are never fetched");
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn only_video_needs_ffmpeg() {
    let folder = workplace("qwen2-vl");
    let without_ffmpeg = |sample| Run::of(encoding(&folder, &[sample], &[]).env("PATH", folder.path("data")));
    without_ffmpeg(about("image", "wide.png")).exits(0);
    without_ffmpeg(about("video", "odd-frames.mp4")).exits(1).complains("video needs ffmpeg");
}

#[test]
fn text_that_imitates_a_placeholder_is_escaped_or_refused() {
    let folder = workplace("qwen2-vl");
    let imitating = |files: &[Value]| {
        let question = user([&[text(MEDIA_TOKENS[0])], files].concat());
        [json!({"messages": [question, assistant([text("Waves.")])]})]
    };
    let beside_an_image = imitating(&[part("image", "wide.png")]);
    assert_eq!(runs(&column(&rows(&folder, &beside_an_image, &[])[0], "input_ids"), IMAGE), [8]);
    encode(&folder, &beside_an_image, &["--escape=off"]).exits(1).complains("a message imitates one");
    assert!(!column(&rows(&folder, &imitating(&[]), &[])[0], "input_ids").contains(&IMAGE));
}

#[test]
fn a_template_that_drops_a_video_cannot_misalign_features() {
    let folder = workplace("qwen2-vl");
    let template = folder.read("model/chat_template.jinja");
    folder.write("model/chat_template.jinja", template.replace("== 'video'", "== 'film'"));
    let both = user([part("video", "odd-frames.mp4"), part("image", "wide.png")]);
    let samples = [json!({"messages": [both, assistant([text("Waves.")])]})];
    encode(&folder, &samples, &[]).exits(1).complains("[media-dropped]");
    let row = &rows(&folder, &samples, &["--allow=media-dropped"])[0];
    assert_eq!(shapes(&folder, row), json!([image_of(32)]));
}

#[test]
fn an_unknown_family_or_setting_is_refused_by_name_and_text_still_works() {
    let folder = workplace("qwen2-vl");
    for (settings, name) in [
        (json!({"processor_class": "LlavaProcessor"}), "LlavaProcessor is not supported"),
        (json!({"processor_class": "Qwen2VLProcessor", "do_center_crop": true}), "`do_center_crop` = true"),
    ] {
        folder.write("model/preprocessor_config.json", settings.to_string());
        encode(&folder, &[about("image", "wide.png")], &[]).exits(1).complains(name);
        encode(&folder, &[only_text()], &[]).exits(0);
    }
}
