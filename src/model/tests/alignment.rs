//! Properties of ids and offsets that hold on every test model.

use proptest::prelude::*;
use proptest::sample::select;

use super::recorded::{MODELS, OPAQUE};
use super::{seeded, tiny};
use crate::model::Encoding;

const FRAGMENTS: &[&str] = &[
    " ",
    "  ",
    "\n",
    "\u{3000}",
    "▁",
    "a",
    "Hello",
    "12",
    "e\u{301}",
    "\u{323}",
    "\u{212b}",
    "ﬁ",
    "你",
    "🙂",
    "\u{4}",
    "<",
    "<s>",
    "<mark>",
    "<think>",
    "＜think＞",
    "<|im_end|>",
];

fn texts() -> impl Strategy<Value = String> {
    prop::collection::vec(select(FRAGMENTS), 0..12).prop_map(|fragments| fragments.concat())
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn offsets_are_whole_characters_in_order(text in texts()) {
        for (name, model) in MODELS.iter().filter(|(name, _)| *name != OPAQUE) {
            let tokenizer = model.tokenizer().unwrap();
            let Encoding { ids, offsets } = tokenizer.encode_with_offsets(&text, &[]).unwrap();
            prop_assert_eq!(&ids, &tokenizer.encode(&text).unwrap(), "{}", name);
            prop_assert_eq!(ids.len(), offsets.len(), "{}", name);
            prop_assert!(offsets.iter().all(|range| text.get(range.clone()).is_some()), "{}", name);
            prop_assert!(offsets.is_sorted_by_key(|range| range.end), "{}: {:?}", name, offsets);
        }
    }

    #[test]
    fn equal_pieces_of_two_texts_have_equal_ids(shared in texts(), first in texts(), second in texts()) {
        for (name, model) in MODELS.iter() {
            let tokenizer = model.tokenizer().unwrap();
            let (first, second) = (format!("{shared}{first}"), format!("{shared}{second}"));
            let mut ids = Vec::new();
            for (ours, theirs) in tokenizer.pieces(&first, &[]).zip(tokenizer.pieces(&second, &[])) {
                if ours != theirs || ours.range.end > shared.len() {
                    break;
                }
                tokenizer.encode_piece(&first, &ours, &[], &mut ids, None).unwrap();
            }
            prop_assert!(tokenizer.encode(&second).unwrap().starts_with(&ids), "{}", name);
        }
    }

    #[test]
    fn escaped_text_yields_no_control_token(text in texts()) {
        let whole = format!("<|im_start|>{text}<|im_end|>");
        let inner = "<|im_start|>".len().."<|im_start|>".len() + text.len();
        for (name, model) in MODELS.iter().filter(|(name, _)| *name != OPAQUE) {
            let tokenizer = model.tokenizer().unwrap();
            let ids = tokenizer.encode_escaping(&whole, std::slice::from_ref(&inner)).unwrap();
            let is_control = |text: &str| text.starts_with('<') && FRAGMENTS.contains(&text);
            let controls = tokenizer.added_tokens().iter().filter(|token| is_control(&token.text));
            let count = |ids: &[u32]| {
                ids.iter().filter(|&&id| controls.clone().any(|token| token.id == id)).count()
            };
            prop_assert_eq!(count(&ids), count(&tokenizer.encode("<|im_end|>").unwrap()), "{}", name);
        }
    }

    #[test]
    fn byte_level_tokens_decode_to_their_text(text in texts()) {
        let model = tiny();
        let tokenizer = model.tokenizer().unwrap();
        let Encoding { ids, offsets } = tokenizer.encode_with_offsets(&text, &[]).unwrap();
        prop_assert_eq!(&tokenizer.decode(&ids), &text);
        for (id, range) in ids.into_iter().zip(offsets) {
            let decoded = tokenizer.decode(&[id]);
            prop_assert!(decoded == text[range] || decoded.contains(char::REPLACEMENT_CHARACTER));
        }
    }
}
