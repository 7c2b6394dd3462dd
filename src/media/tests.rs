//! The whole layer, on the processor folders and files of the media cases.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::tensor::Values;
use super::*;

use crate::model::Model;

fn cases(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("cases").join(path)
}

fn model(name: &str) -> Model {
    Model::load(cases("models").join(name).to_str().unwrap()).unwrap()
}

fn attach(model: &Model, blocks: &[(&str, &str)]) -> Result<Media, MediaError> {
    let parts: Vec<_> = blocks.iter().map(|(kind, path)| json!({"type": kind, "path": path})).collect();

    Processor::default().attach(model, &[json!({"content": parts})], &Map::new(), Some(&cases("media")))
}

fn features(name: &str, kind: &str, path: &str) -> Result<Features, MediaError> {
    attach(&model(name), &[(kind, path)])?.features()
}

/// A model with just these JSON files.
fn configured(files: Value) -> (Model, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("chat_template.jinja"), "{{ messages }}").unwrap();
    for (name, contents) in files.as_object().unwrap() {
        fs::write(folder.path().join(name), contents.to_string()).unwrap();
    }
    (Model::load(folder.path().to_str().unwrap()).unwrap(), folder)
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, MediaError>, complaint: &str) {
    let error = result.map(drop).expect_err(complaint).to_string();
    assert!(error.contains(complaint), "no {complaint:?} in: {error}");
}

#[test]
fn expansion_moves_ranges_and_spares_literal_text() {
    let media = attach(&model("qwen2-vl"), &[("image", "dot.png"), ("image", "wide.png")]).unwrap();
    let pad = "<|image_pad|>";
    let text = format!("é{pad}b{pad}c{pad}d");
    let at = |text: &str, letter| text.find(letter).unwrap();
    let imitation = 3 + pad.len()..at(&text, 'c');

    let expanded = media.expand(&text, std::slice::from_ref(&imitation)).unwrap();
    assert_eq!(expanded.text, format!("é{}b{pad}c{}d", pad.repeat(4), pad.repeat(8)));
    assert_eq!(&expanded.text[expanded.moved(imitation)], pad);
    assert_eq!(expanded.text[expanded.moved(2..2 + pad.len())], pad.repeat(4));
    assert_eq!(expanded.text[expanded.moved(at(&text, 'c')..text.len())], format!("c{}d", pad.repeat(8)));

    assert_fails(media.expand(&text, &[]), "3 `<|image_pad|>` placeholder(s) for 2 image block(s)");
    assert_fails(media.expand(pad, &[]), "the template drops a block");
}

#[test]
fn the_digest_catches_wrong_patch_order_channel_order_and_normalisation() {
    const PATCH: usize = 3 * 2 * 14 * 14;
    let features = features("qwen2-vl", "image", "wide.png").unwrap();
    let tensor = features.get("pixel_values").unwrap();
    let Values::Pixels { levels, run, normalization } = tensor.values.clone() else { panic!("not pixels") };
    let passes = |levels: Vec<u8>, normalization| {
        let other = Tensor::new(tensor.shape(), Values::Pixels { levels, run, normalization });
        other.digest().iter().zip(tensor.digest()).all(|(a, b)| (a - b).abs() <= tensor.tolerance())
    };
    let reordered = |from: &dyn Fn(usize) -> usize| (0..levels.len()).map(|at| levels[from(at)]).collect();

    assert!(passes(levels.iter().map(|level| level.saturating_add(1)).collect(), normalization));
    let by_columns = |at: usize| [at, at + PATCH, at.wrapping_sub(PATCH), at][at / PATCH % 4];
    assert!(!passes(reordered(&by_columns), normalization));
    let blue_first = |at: usize| [at + 2 * run, at, at.wrapping_sub(2 * run)][at / run % 3];
    assert!(!passes(reordered(&blue_first), normalization));
    let image_net = picture::Normalization { mean: [123.7, 116.3, 103.5], deviation: [58.4, 57.1, 57.4] };
    assert!(!passes(levels.clone(), image_net));
}

#[test]
fn a_key_follows_content_and_settings_but_not_the_name() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("really-a-png.jpg");
    fs::copy(cases("media/wide.png"), &copy).unwrap();
    let key =
        |name, path| attach(&model(name), &[("image", path)]).unwrap().items()[0].key().unwrap().to_owned();
    assert_eq!(key("qwen2-vl", "wide.png"), key("qwen2-vl", copy.to_str().unwrap()));
    assert_ne!(key("qwen2-vl", "wide.png"), key("qwen2-vl", "tall.png"));
    assert_ne!(key("qwen2-vl", "wide.png"), key("qwen2.5-vl", "wide.png"));
}

#[test]
fn a_truncated_file_gives_no_features() {
    let folder = tempfile::tempdir().unwrap();
    for (name, kind, files) in [
        ("qwen2-vl", "image", &["wide.png", "turned.jpg", "lossless.webp", "transparent.gif"][..]),
        ("qwen2-vl", "video", &["odd-frames.mp4", "four-seconds.avi"]),
        ("qwen2-audio", "audio", &["mono.wav", "mono.mp3", "stereo-44k.flac"]),
    ] {
        for file in files {
            let (whole, path) = (fs::read(cases("media").join(file)).unwrap(), folder.path().join(file));
            for percent in [5, 50, 90] {
                fs::write(&path, &whole[..whole.len() * percent / 100]).unwrap();
                let error = features(name, kind, path.to_str().unwrap()).map(drop);
                let error = error.expect_err(&format!("{percent}% of {file}")).to_string();
                assert!(error.contains(file) && error.contains("truncated"), "{percent}%: {error}");
            }
        }
    }
}

#[test]
fn a_file_of_another_kind_is_refused() {
    assert_fails(features("qwen2-vl", "image", "mono.wav"), "image mono.wav: the file is not a JPEG");
    assert_fails(features("qwen2-vl", "video", "wide.png"), "the file is not a video");
    assert_fails(features("qwen2-audio", "audio", "turned.jpg"), "the file is not a WAV");
    assert_fails(features("qwen2-vl", "image", "sixteen-bit.png"), "16-bit");
}

#[test]
fn a_huge_image_is_refused_from_its_header() {
    let mut jpeg = fs::read(cases("media/turned.jpg")).unwrap();
    let frame_header = memchr::memmem::find(&jpeg, &[0xFF, 0xC0]).unwrap();
    jpeg[frame_header + 5..][..4].copy_from_slice([30_000_u16.to_be_bytes(); 2].as_flattened());
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, jpeg).unwrap();
    let refused = attach(&model("gemma3-vision"), &[("image", file.path().to_str().unwrap())]);
    assert_fails(refused, "30000 x 30000 pixels is too large");
}

#[test]
fn a_playlist_is_not_followed() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(cases("media/odd-frames.mp4"), folder.path().join("other.mp4")).unwrap();
    let playlist = folder.path().join("list.mp4");
    fs::write(&playlist, "ffconcat version 1.0\nfile other.mp4\n").unwrap();
    assert_fails(features("qwen2-vl", "video", playlist.to_str().unwrap()), "the formats read are");
}

#[test]
fn what_we_lack_is_refused_by_name_but_only_with_media() {
    let qwen = |key: &str, value: Value| json!({"processor_class": "Qwen2VLProcessor", key: value});
    for (files, complaint) in [
        (json!({}), "has no media processor"),
        (
            json!({"config.json": {"model_type": "llava"}, "preprocessor_config.json": {"size": 336}}),
            "model type `llava`",
        ),
        (
            json!({"processor_config.json": {"processor_class": "PixtralProcessor"}}),
            "PixtralProcessor is not",
        ),
        (json!({"config.json": {"model_type": "qwen2_vl"}}), "has no preprocessor_config.json"),
        (json!({"preprocessor_config.json": qwen("resample", json!(0))}), "`resample` = 0"),
        (json!({"preprocessor_config.json": qwen("image_processor_type", json!("Own"))}), r#"= "Own""#),
        (
            json!({"processor_config.json": qwen("image_processor", json!({"do_resize": false}))}),
            "`do_resize`",
        ),
    ] {
        let (model, _folder) = configured(files);
        assert_fails(attach(&model, &[("image", "wide.png")]), complaint);
        assert!(attach(&model, &[]).unwrap().is_empty());
    }
    assert_fails(
        features("smolvlm2", "video", "odd-frames.mp4"),
        "video is not supported for SmolVLMProcessor",
    );
}

#[test]
fn an_edited_file_is_measured_again() {
    let (model, processor, file) =
        (model("qwen2-vl"), Processor::default(), tempfile::NamedTempFile::new().unwrap());
    let messages = [json!({"content": [{"type": "image", "path": file.path()}]})];
    let tokens = ["dot.png", "wide.png"].map(|name| {
        fs::copy(cases("media").join(name), &file).unwrap();
        processor.attach(&model, &messages, &Map::new(), None).unwrap().items()[0].file.plan.feature_tokens
    });
    assert_eq!(tokens, [4, 8]);
}
