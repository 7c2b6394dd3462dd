use proptest::test_runner::{Config, RngSeed};

use super::*;

pub(super) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A small ChatML model of our own, with tools, reasoning and generation blocks.
pub(crate) fn tiny() -> Model {
    Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/models/tiny")).unwrap()
}

#[test]
fn decoding_undoes_encoding() {
    let text = "<|im_start|>Hello <think>你好🙂\n";
    let model = tiny();
    let tokenizer = model.tokenizer().unwrap();
    assert_eq!(tokenizer.decode(&tokenizer.encode(text).unwrap()), text);
}
