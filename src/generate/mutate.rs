//! Small changes to a request, in words that the template may react to.

use serde_json::{Value, json};

use super::Generator;
use super::tree::{Place, Tree};
use crate::chat::{Continuation, Request};

const ROLES: [&str; 5] = ["system", "user", "assistant", "tool", "developer"];

impl Generator {
    /// The request with one change. `hints` are the words to prefer, such as those of a condition.
    pub(super) fn mutate(&mut self, request: &Request, hints: &[String]) -> Request {
        let mut tree = Tree::of(request);
        match self.dice.between(0, 19) {
            0..=4 => self.add_field(&mut tree, hints),
            5..=9 => self.replace_value(&mut tree, hints),
            10 | 11 => self.remove_value(&mut tree, hints),
            12 | 13 => self.extend_text(&mut tree, hints),
            14 | 15 => self.rearrange_list(&mut tree, hints),
            16 => return self.insert_message(request.clone(), hints),
            17 | 18 => return self.set_variable(request.clone(), hints),
            _ => return self.change_ending(request.clone()),
        };
        // An edit to the kwargs as a whole could bring in names that are not the template's.
        let known = |name: &String| self.vocabulary.variables.contains(name);
        let changed = tree.into_request().filter(|changed| changed.chat_template_kwargs.keys().all(known));
        changed.unwrap_or_else(|| request.clone())
    }

    fn add_field(&mut self, tree: &mut Tree, hints: &[String]) -> Option<()> {
        let parent = self.place(tree, hints, Value::is_object)?.pointer();
        let place = Place { parent, key: self.word(hints) };
        tree.set(&place, self.value_for(&place.key, hints));
        Some(())
    }

    fn replace_value(&mut self, tree: &mut Tree, hints: &[String]) -> Option<()> {
        let place = self.place(tree, hints, |_| true)?;
        let old = tree.0.pointer(&place.pointer())?;
        let new = match (self.dice.between(0, 9), old) {
            // Clients differ in how deeply they wrap things, as in `{"function": {"name": …}}`.
            (0, _) => json!([old]),
            (1 | 2, Value::Object(fields)) => fields.values().rfind(|field| field.is_object())?.clone(),
            (0..=5, Value::String(_)) => self.word(hints).into(),
            _ => self.value_for(&place.key, hints),
        };
        tree.set(&place, new);
        Some(())
    }

    fn remove_value(&mut self, tree: &mut Tree, hints: &[String]) -> Option<()> {
        tree.remove(&self.place(tree, hints, |_| true)?);
        Some(())
    }

    fn extend_text(&mut self, tree: &mut Tree, hints: &[String]) -> Option<()> {
        let place = self.place(tree, hints, Value::is_string)?;
        let Value::String(text) = tree.0.pointer_mut(&place.pointer())? else { return None };
        let addition = if hints.is_empty() { self.fragment() } else { self.word(hints) };
        text.insert_str(self.dice.one_of([0, text.len()]), &addition);
        Some(())
    }

    fn rearrange_list(&mut self, tree: &mut Tree, hints: &[String]) -> Option<()> {
        let place = self.place(tree, hints, |value| value.as_array().is_some_and(|list| !list.is_empty()))?;
        let list = tree.0.pointer_mut(&place.pointer())?.as_array_mut()?;
        let [from, to] = [(); 2].map(|()| self.dice.between(0, list.len() - 1));
        match self.dice.between(0, 3) {
            0 => list.swap(from, to),
            1 => list.truncate(from),
            2 => list.insert(from, list[from].clone()),
            _ => list.insert(to + 1, list[from].clone()),
        }
        Some(())
    }

    fn insert_message(&mut self, mut request: Request, hints: &[String]) -> Request {
        let role = if self.dice.percent(70) { self.dice.one_of(ROLES).into() } else { self.word(hints) };
        let index = self.dice.between(0, request.messages.len());
        request.messages.insert(index, json!({"role": role, "content": self.text()}));
        request
    }

    fn set_variable(&mut self, mut request: Request, hints: &[String]) -> Request {
        let variables = &self.vocabulary.variables;
        let hinted: Vec<_> = variables.iter().filter(|name| hints.contains(name)).cloned().collect();
        if let Some(name) = self.dice.pick(if hinted.is_empty() { variables } else { &hinted }).cloned() {
            let value = self.value_for(&name, hints);
            request.chat_template_kwargs.insert(name, value);
        }
        request
    }

    fn change_ending(&mut self, mut request: Request) -> Request {
        request.add_generation_prompt = self.dice.percent(45);
        request.continue_final_message = match self.dice.between(0, 9) {
            _ if request.add_generation_prompt => Continuation::default(),
            0 => Continuation::Field(self.dice.one_of(["reasoning_content", "thinking", "content"]).into()),
            choice => Continuation::Content(choice < 4),
        };
        request
    }

    /// The place of a fitting value, more likely one that the hints name or whose fields they name.
    fn place(&mut self, tree: &Tree, hints: &[String], fits: fn(&Value) -> bool) -> Option<Place> {
        let mut values = tree.values();
        values.retain(|(_, value)| fits(value));
        let is_hinted = |(place, value): &(Place, &Value)| {
            hints.iter().any(|hint| place.key == *hint || value.get(hint).is_some())
        };
        if self.dice.percent(60) && values.iter().any(is_hinted) {
            values.retain(is_hinted);
        }
        self.dice.pick(&values).map(|(place, _)| place.clone())
    }

    fn word(&mut self, hints: &[String]) -> String {
        let words = if hints.is_empty() || self.dice.percent(15) { &self.vocabulary.names } else { hints };
        self.dice.pick(words).cloned().unwrap_or_else(|| self.key())
    }

    /// A value that a field of this name might hold, or any other.
    fn value_for(&mut self, key: &str, hints: &[String]) -> Value {
        let is_usual = self.dice.percent(60);
        match key {
            "content" if is_usual => self.list(0, 2, |this| this.part(true)).into(),
            "tool_calls" if is_usual => self.list(0, 2, |this| this.tool_call(&[], 1)).into(),
            "items" | "schema" | "parameters" | "response" if is_usual => self.schema(2),
            _ if key.ends_with("tools") && is_usual => self.list(0, 2, Self::tool).into(),
            _ => self.worded_value(hints, 2),
        }
    }

    fn worded_value(&mut self, hints: &[String], depth: usize) -> Value {
        match self.dice.between(0, 9) {
            0 | 1 => self.dice.percent(70).into(),
            2 | 3 if depth > 0 => (0..self.dice.between(0, 2))
                .map(|_| (self.word(hints), self.worded_value(hints, depth - 1)))
                .collect(),
            4 if depth > 0 => self.list(0, 2, |this| this.worded_value(hints, depth - 1)).into(),
            2..=6 => self.word(hints).into(),
            _ => self.value(1),
        }
    }
}
