//! A request as one JSON tree, so that the same few edits serve for every part of it.

use serde_json::Value;

use crate::chat::Request;
use crate::suite::misspelt_key;

/// The fields of a request that hold free-form data.
const FREE_FORM: [&str; 4] = ["messages", "tools", "documents", "chat_template_kwargs"];

#[derive(Clone)]
pub(super) struct Tree(pub Value);

/// Where a value lies in a [`Tree`].
#[derive(Clone)]
pub(super) struct Place {
    /// The JSON pointer of the list or object that holds the value.
    pub parent: String,
    /// The value's key, or its index as text.
    pub key: String,
}

impl Place {
    pub fn pointer(&self) -> String {
        format!("{}/{}", self.parent, self.key.replace('~', "~0").replace('/', "~1"))
    }
}

impl Tree {
    pub fn of(request: &Request) -> Self {
        Self(serde_json::to_value(request).unwrap_or_default())
    }

    /// `None` if the edits have left something that is no request, or that a case file takes for a slip.
    pub fn into_request(self) -> Option<Request> {
        let request: Request = serde_json::from_value(self.0).ok()?;
        let mut items =
            request.messages.iter().chain(request.tools.iter().chain(&request.documents).flatten());
        let has_slip = request.messages.iter().any(|message| misspelt_key(message).is_some());
        (!request.messages.is_empty() && items.all(Value::is_object) && !has_slip).then_some(request)
    }

    /// Every free-form value, the outer ones first.
    pub fn values(&self) -> Vec<(Place, &Value)> {
        let mut found: Vec<_> = (FREE_FORM.iter())
            .filter_map(|key| Some((Place { parent: String::new(), key: (*key).into() }, self.0.get(key)?)))
            .collect();
        let mut next = 0;
        while let Some(&(ref place, value)) = found.get(next) {
            let parent = place.pointer();
            let child = |key, value| (Place { parent: parent.clone(), key }, value);
            match value {
                Value::Array(items) => {
                    found.extend(items.iter().enumerate().map(|(i, v)| child(i.to_string(), v)))
                }
                Value::Object(fields) => found.extend(fields.iter().map(|(k, v)| child(k.clone(), v))),
                _ => {}
            }
            next += 1;
        }
        found
    }

    pub fn set(&mut self, place: &Place, value: Value) {
        match self.0.pointer_mut(&place.parent) {
            Some(Value::Object(fields)) => drop(fields.insert(place.key.clone(), value)),
            _ => self.0.pointer_mut(&place.pointer()).into_iter().for_each(|old| *old = value.clone()),
        }
    }

    pub fn remove(&mut self, place: &Place) {
        match (self.0.pointer_mut(&place.parent), place.key.parse::<usize>()) {
            (Some(Value::Object(fields)), _) => drop(fields.shift_remove(&place.key)),
            (Some(Value::Array(items)), Ok(index)) if index < items.len() => drop(items.remove(index)),
            _ => {}
        }
    }
}
