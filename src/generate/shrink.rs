//! Cuts a request down to the part that shows a fault.

use serde_json::{Value, json};

use super::tree::{Place, Tree};
use crate::chat::Request;
use crate::suite::PINNED_CLOCK;

/// Stands for any text that does not matter.
const ANY_TEXT: &str = "x";

/// One way to make a request simpler.
enum Step {
    Remove(Vec<Place>),
    Replace(Place, Value),
}

/// The simplest form of `request` that still `shows_fault`: no one step makes it simpler.
///
/// The fields that every client sends stay, if only as stubs, so that the result still reads as a
/// conversation and does not slide into a fault that only broken input has.
pub(crate) fn shrink(mut request: Request, mut shows_fault: impl FnMut(&Request) -> bool) -> Request {
    let mut tree = Tree::of(&request);
    let mut steps = steps_for(&tree);
    let (mut next, mut failures) = (0, 0);
    // After a success it goes on from the same position, since the earlier steps have just failed.
    while failures < steps.len() {
        next %= steps.len();
        match apply(&tree, &steps[next]).filter(&mut shows_fault) {
            Some(simpler) => {
                request = simpler;
                tree = Tree::of(&request);
                steps = steps_for(&tree);
                failures = 0;
            }
            None => (next, failures) = (next + 1, failures + 1),
        }
    }
    request
}

fn apply(tree: &Tree, step: &Step) -> Option<Request> {
    let mut tree = tree.clone();
    match step {
        Step::Remove(places) => places.iter().for_each(|place| tree.remove(place)),
        Step::Replace(place, value) => tree.set(place, value.clone()),
    }
    tree.into_request()
}

/// Every step that applies, the boldest first. Each makes the tree simpler, so shrinking ends.
fn steps_for(tree: &Tree) -> Vec<Step> {
    let mut steps = Vec::new();
    let settings = [
        ("add_generation_prompt", json!(false)),
        ("continue_final_message", json!(false)),
        ("now", json!(PINNED_CLOCK)),
    ];
    for (key, default) in settings {
        if tree.0.get(key).is_some_and(|value| *value != default) {
            steps.push(Step::Replace(Place { parent: String::new(), key: key.into() }, default));
        }
    }
    for (place, value) in tree.values() {
        if !is_frame(&place) {
            steps.push(Step::Remove(vec![place.clone()]));
        }
        if let Value::Array(items) = value {
            // Turns must often alternate, so they can only go in pairs.
            let at = |index: usize| Place { parent: place.pointer(), key: index.to_string() };
            steps.extend((1..items.len()).map(|index| Step::Remove(vec![at(index), at(index - 1)])));
        }
        steps.extend(
            simpler_values(&place.key, value).into_iter().map(|value| Step::Replace(place.clone(), value)),
        );
    }
    steps
}

/// Whether this is a field that every client sends.
fn is_frame(place: &Place) -> bool {
    let path: Vec<_> = place.parent.split('/').skip(1).collect();
    let frame: &[&str] = match path[..] {
        ["messages", _] => &["role", "content"],
        ["messages", _, "content", _] => &["type", "text"],
        ["tools", _] | ["messages", _, "tool_calls", _] => &["type", "function"],
        ["tools", _, "function"] | ["messages", _, "tool_calls", _, "function"] => &["name", "arguments"],
        _ => &[],
    };
    frame.contains(&place.key.as_str())
}

fn simpler_values(key: &str, value: &Value) -> Vec<Value> {
    match value {
        // These tell a reader what a message or a part is.
        Value::String(_) if matches!(key, "role" | "type") => Vec::new(),
        Value::String(text) if text.is_empty() || text == ANY_TEXT => Vec::new(),
        Value::String(text) => {
            [ANY_TEXT.into()].into_iter().chain(shorter_texts(text)).map(Value::String).collect()
        }
        _ if key == "content" => vec![json!(ANY_TEXT)],
        Value::Number(_) if value != 1 => vec![json!(1)],
        _ => Vec::new(),
    }
}

/// The text without each of its halves, then quarters, and so on down to single characters.
fn shorter_texts(text: &str) -> Vec<String> {
    let characters: Vec<_> = text.chars().collect();
    let sizes =
        std::iter::successors(Some(characters.len() / 2), |size| Some(size / 2)).take_while(|size| *size > 0);
    let cuts =
        sizes.flat_map(|size| (0..characters.len()).step_by(size).map(move |start| (start, start + size)));
    cuts.map(|(start, end)| characters[..start].iter().chain(characters.iter().skip(end)).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::Generator;

    #[test]
    fn only_the_cause_is_left() {
        let has_cause = |request: &Request| {
            let mut texts = request.messages.iter().filter_map(|message| message["content"].as_str());
            texts.any(|text| text.contains("</think>"))
        };
        let mut generator = Generator::new(1, &[]);
        for request in std::iter::repeat_with(|| generator.well_formed()).filter(has_cause).take(20) {
            let mut expected = Request::new([json!({"role": "assistant", "content": "</think>"})]);
            expected.now = Some(PINNED_CLOCK);
            assert_eq!(shrink(request, has_cause), expected);
        }
    }

    #[test]
    fn turns_that_must_alternate_go_in_pairs() {
        let roles = ["user", "assistant"].into_iter().cycle();
        let turns = roles.clone().zip(["a", "b", "c", "d", "cause"]);
        let request = Request::new(turns.map(|(role, text)| json!({"role": role, "content": text})));
        let shrunk = shrink(request, |request| {
            request.messages.iter().zip(roles.clone()).all(|(message, role)| message["role"] == role)
                && request.messages.iter().any(|message| message["content"] == "cause")
        });
        assert_eq!(shrunk.messages, [json!({"role": "user", "content": "cause"})]);
    }

    #[test]
    fn shrinking_ends_when_every_request_shows_the_fault() {
        let mut generator = Generator::new(2, &[]);
        for _ in 0..50 {
            let shrunk = shrink(generator.request(), |_| true);
            assert_eq!((shrunk.messages.len(), shrunk.tools, shrunk.add_generation_prompt), (1, None, false));
        }
    }
}
