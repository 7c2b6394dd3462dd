//! The two sides of a difference, cut down to what a reader needs.

use serde::Serialize;

use crate::engine::{Answer, DifferenceKind, FailureKind, Response};
use crate::model::Model;
use crate::render::IGNORE_INDEX;
use crate::suite::Golden;

/// How many tokens are kept on each side of the first that differs.
const TOKEN_CONTEXT: usize = 12;
/// How many characters of a difference are quoted in its cause.
const QUOTED: usize = 30;
/// The same for an error.
const BRIEF: usize = 120;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Evidence {
    pub expected: Side,
    pub actual: Side,
}

/// One engine's answer.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Side {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Where the texts agree, the tokens around the first that differs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tokens: Vec<Token>,
    /// What differs, where it is neither text nor tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Token {
    /// Its place in the sequence, from 0.
    pub index: usize,
    pub id: u32,
    pub text: String,
    pub trained: bool,
}

/// The id and the marks of each token: all that can differ about it.
type Column = (u32, bool, [Option<u8>; 2]);

impl Evidence {
    pub fn new(kind: DifferenceKind, expected: &Response, actual: &Response, model: &Model) -> Self {
        let mut sides = [expected, actual].map(Side::of);
        if let (Response::Answer(expected), Response::Answer(actual)) = (expected, actual) {
            let answers = [&**expected, &**actual];
            for (side, (answer, other)) in
                sides.iter_mut().zip([(answers[0], answers[1]), (answers[1], answers[0])])
            {
                match kind {
                    DifferenceKind::Tokens | DifferenceKind::Mask => {
                        side.add_tokens(kind, answer, other, model)
                    }
                    DifferenceKind::Prefix => side.detail = describe_prompt(answer),
                    DifferenceKind::Features => side.detail = describe_features(answer),
                    DifferenceKind::Text | DifferenceKind::Error => {}
                }
            }
        }
        let [expected, actual] = sides;
        Self { expected, actual }
    }

    /// One line that failures with the same cause share.
    pub fn cause(&self, kind: DifferenceKind) -> String {
        let Self { expected, actual } = self;
        match (expected.error_in_brief(), actual.error_in_brief()) {
            (None, Some(error)) => return format!("fails where the golden has an answer: {error}"),
            (Some(error), None) => return format!("answers where the golden fails: {error}"),
            (Some(_), Some(error)) => return format!("fails with another message: {error}"),
            (None, None) => {}
        }
        let first_unlike =
            expected.tokens.iter().zip(&actual.tokens).find(|(a, b)| a.id != b.id || a.trained != b.trained);
        match (kind, expected.text.as_ref().zip(actual.text.as_ref()), first_unlike) {
            (DifferenceKind::Text, Some((expected, actual)), _) => describe_texts(expected, actual),
            (DifferenceKind::Tokens, _, Some((a, b))) => {
                format!("the token {:?} became {:?}", a.text, b.text)
            }
            (DifferenceKind::Mask, _, Some((a, _))) => {
                format!("the token {:?} should {}be trained", a.text, if a.trained { "" } else { "not " })
            }
            (DifferenceKind::Mask, ..) => "the tokens' marks differ".into(),
            (DifferenceKind::Prefix, ..) => "the prompt stops being a prefix at another token".into(),
            (DifferenceKind::Features, ..) => "the tensors differ".into(),
            _ => "the token ids differ".into(),
        }
    }
}

impl Token {
    pub fn all(answer: &Answer, model: &Model) -> Vec<Self> {
        columns(answer, answer)
            .iter()
            .enumerate()
            .map(|(index, column)| Self::new(index, column, model))
            .collect()
    }

    fn new(index: usize, &(id, trained, _): &Column, model: &Model) -> Self {
        let text = model.tokenizer().map(|tokenizer| tokenizer.decode(&[id])).unwrap_or_default();
        Self { index, id, text, trained }
    }
}

impl Side {
    fn error_in_brief(&self) -> Option<String> {
        let error = self.error.as_ref()?;
        let brief: String = error.chars().take_while(|character| *character != '\n').take(BRIEF).collect();
        Some(if brief.len() < error.len() { brief + "…" } else { brief })
    }

    fn of(response: &Response) -> Self {
        match response {
            Response::Answer(answer) => Self { text: answer.text.clone(), ..Self::default() },
            Response::Error(failure) => Self { error: Some(failure.message.clone()), ..Self::default() },
            Response::Unsupported(why) => Self { error: Some(why.clone()), ..Self::default() },
        }
    }

    fn add_tokens(&mut self, kind: DifferenceKind, answer: &Answer, other: &Answer, model: &Model) {
        let (own, others) = (columns(answer, other), columns(other, answer));
        if own.first().is_some_and(|(id, ..)| *id == Golden::UNKNOWN_ID) {
            self.detail = Some(format!("{} tokens, of which the golden keeps only a hash", own.len()));
            return;
        }
        let is_alike =
            |(a, b): &(&Column, &Column)| if kind == DifferenceKind::Tokens { a.0 == b.0 } else { a == b };
        let first_unlike = own.iter().zip(&others).take_while(is_alike).count();
        let window = own
            .iter()
            .enumerate()
            .take(first_unlike + TOKEN_CONTEXT)
            .skip(first_unlike.saturating_sub(TOKEN_CONTEXT));
        self.tokens = window.map(|(index, column)| Token::new(index, column, model)).collect();
        self.detail = Some(format!("{} tokens, the first difference at {first_unlike}", own.len()));
    }
}

/// An engine may give a mask without ids; they are then the other side's.
fn columns(answer: &Answer, other: &Answer) -> Vec<Column> {
    let at = |marks: &Option<Vec<u8>>, index: usize| marks.as_ref()?.get(index).copied();
    let ids = answer.input_ids.as_ref().or(other.input_ids.as_ref());
    let column = |(index, id): (usize, &u32)| {
        let label = answer.labels.as_ref().and_then(|labels| labels.get(index));
        let is_trained =
            label.map_or(at(&answer.assistant_masks, index) == Some(1), |label| *label != IGNORE_INDEX);
        (*id, is_trained, [at(&answer.token_type_ids, index), at(&answer.mm_token_type_ids, index)])
    };
    ids.into_iter().flatten().enumerate().map(column).collect()
}

fn describe_prompt(answer: &Answer) -> Option<String> {
    let prompt = answer.prompt?;
    Some(format!("{} of the prompt's {} tokens start the full sequence", prompt.shared, prompt.length))
}

fn describe_features(answer: &Answer) -> Option<String> {
    let tensors = answer.features.as_ref()?.iter();
    let lines: Vec<_> =
        tensors.map(|(name, digest)| format!("{name} {:?}: {:.4?}", digest.shape, digest.values)).collect();
    Some(lines.join("\n"))
}

/// Quotes the first change, word by word.
fn describe_texts(expected: &str, actual: &str) -> String {
    let [expected, actual] = [expected, actual].map(words);
    let shared = expected.iter().zip(&actual).take_while(|(a, b)| a == b).count();
    // A short look ahead finds where the two meet again, however long they are.
    let [expected, actual] = [&expected, &actual].map(|words| &words[shared..words.len().min(shared + 60)]);
    let changes = similar::capture_diff_slices(similar::Algorithm::Myers, expected, actual);
    let Some(change) = changes.iter().find(|change| change.tag() != similar::DiffTag::Equal) else {
        return "the texts differ".into();
    };
    let quote = |words: &[&str]| words.concat().chars().take(QUOTED).collect::<String>();
    match (quote(&expected[change.old_range()]), quote(&actual[change.new_range()])) {
        (lost, gained) if gained.is_empty() => format!("{lost:?} is missing"),
        (lost, gained) if lost.is_empty() => format!("{gained:?} is extra"),
        (lost, gained) => format!("{lost:?} became {gained:?}"),
    }
}

/// Runs of letters and digits, and each other character alone.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let end = text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()).max(first.len_utf8());
        words.push(&text[..end]);
        text = &text[end..];
    }
    words
}

/// The bytes that pin both sides of a difference, and are the same on every machine.
pub(super) fn outcome(expected: &Response, actual: &Response) -> Vec<u8> {
    let bytes = [expected, actual].map(|response| match response {
        Response::Answer(answer) => serde_json::to_vec(answer).unwrap_or_default(),
        // A crash's message holds whatever the program last printed.
        Response::Error(failure) if failure.kind == FailureKind::Engine => b"crash".into(),
        Response::Error(failure) => format!("error {}", failure.message).into(),
        Response::Unsupported(why) => format!("unsupported {why}").into(),
    });
    bytes.join(&0)
}
