//! Tool definitions, their JSON schemas, and calls to them.

use serde_json::{Value, json};

use super::Generator;

const NAMES: [&str; 5] = ["tide", "book_berth", "harbour.fees", "python", "browser"];

const SCALAR_TYPES: [&str; 6] = ["string", "string", "integer", "number", "boolean", "null"];

impl Generator {
    pub(super) fn tool(&mut self) -> Value {
        let mut function = json!({"name": self.dice.one_of(NAMES)});
        self.maybe(90, &mut function, "description", Self::text);
        self.maybe(92, &mut function, "parameters", |this| this.object_schema(2));
        self.maybe(8, &mut function, "strict", |this| this.dice.percent(50));
        json!({"type": "function", "function": function})
    }

    /// A call to one of `tools`, or to any tool if none is on offer.
    pub(super) fn tool_call(&mut self, tools: &[Value], number: usize) -> Value {
        let name = match self.dice.pick(tools) {
            Some(tool) => tool["function"]["name"].clone(),
            None => self.dice.one_of(NAMES).into(),
        };
        let mut arguments = self.object(|this| this.value(2));
        if self.dice.percent(12) {
            arguments = arguments.to_string().into();
        }
        // Mistral's templates insist on ids of nine characters.
        let id = format!("call{number:05}");
        json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
    }

    pub(super) fn schema(&mut self, depth: usize) -> Value {
        let mut schema = match self.dice.between(0, 11) {
            0 | 1 if depth > 0 => self.object_schema(depth - 1),
            2 | 3 if depth > 0 => {
                let mut array = json!({"type": "array"});
                self.maybe(85, &mut array, "items", |this| this.schema(depth - 1));
                array
            }
            4 if depth > 0 => {
                json!({self.dice.one_of(["anyOf", "oneOf"]): self.list(1, 3, |this| this.schema(depth - 1))})
            }
            5 => json!({"type": self.list(1, 2, |this| this.dice.one_of(SCALAR_TYPES).into())}),
            6 => json!({"type": "string", "enum": self.list(1, 3, |this| this.text().into())}),
            _ => json!({"type": self.dice.one_of(SCALAR_TYPES)}),
        };
        self.maybe(50, &mut schema, "description", Self::text);
        self.maybe(15, &mut schema, "default", Self::scalar);
        self.maybe(12, &mut schema, "nullable", |this| this.dice.percent(80));
        self.maybe(5, &mut schema, "minimum", |this| this.dice.one_of([0.0, 0.5, 1e-7]));
        schema
    }

    fn object_schema(&mut self, depth: usize) -> Value {
        let properties = self.object(|this| this.schema(depth));
        let names = properties.as_object().into_iter().flat_map(|properties| properties.keys());
        let required: Vec<_> = names.filter(|_| self.dice.percent(60)).cloned().collect();
        let mut schema = json!({"type": "object"});
        self.maybe(92, &mut schema, "properties", |_| properties);
        self.maybe(70, &mut schema, "required", |_| required);
        self.maybe(8, &mut schema, "additionalProperties", |_| false);
        schema
    }
}
