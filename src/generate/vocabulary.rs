//! The words that a template reacts to.

use indexmap::IndexSet;

use crate::jinja::Template;

/// Names that `apply_chat_template` keeps for itself, and the functions that it gives to templates.
const RESERVED: &str = "self conversation conversations messages tools documents chat_template \
    add_generation_prompt continue_final_message tokenize sanitize_control_tokens padding truncation max_length \
    return_tensors return_dict return_assistant_tokens_mask tokenizer_kwargs \
    raise_exception strftime_now namespace range dict cycler joiner lipsum";

/// The words of a condition that say nothing about the data.
const SYNTAX: &str = "and or not is in if else for true false none True False None defined undefined string \
    mapping iterable sequence length trim lower upper get startswith endswith loop";

/// Longer literals are prose that a template writes, not something that it looks for.
const LONGEST_LITERAL: usize = 48;

#[derive(Default)]
pub(super) struct Vocabulary {
    /// The names that can be passed as kwargs.
    pub variables: Vec<String>,
    /// Literals that could be a field's name or a keyword value, in source order.
    pub names: Vec<String>,
    /// The other literals, such as `</think>`.
    pub markers: Vec<String>,
    /// For each variable, the literals on the source lines that mention it.
    pub neighbours: Vec<Vec<String>>,
}

impl Vocabulary {
    pub fn of(templates: &[&Template]) -> Self {
        let variables: IndexSet<_> = (templates.iter().flat_map(|template| template.variables()))
            .filter(|name| !RESERVED.split(' ').any(|reserved| reserved == name))
            .collect();
        let literals: IndexSet<_> = (templates.iter().flat_map(|template| template.literals()))
            .filter(|literal| (1..=LONGEST_LITERAL).contains(&literal.len()))
            .collect();
        let (names, markers) = literals.into_iter().partition(|literal| literal.chars().all(is_in_name));
        let neighbours = variables.iter().map(|variable| {
            let lines = templates.iter().flat_map(|template| template.source().lines());
            let found = lines.filter(|line| line.contains(variable)).flat_map(quoted);
            found.map(String::from).collect::<IndexSet<_>>().into_iter().collect()
        });
        Self { neighbours: neighbours.collect(), variables: variables.into_iter().collect(), names, markers }
    }
}

/// The names and literals in a condition. They are hints, so a rough reading will do.
pub(super) fn words_of(condition: &str) -> Vec<String> {
    let code = condition.split(['\'', '"']).step_by(2);
    let names = (code.flat_map(|code| code.split(|character| !is_in_name(character))))
        .filter(|name| !name.is_empty() && !SYNTAX.split(' ').any(|word| word == *name));
    names.chain(quoted(condition)).map(|word| word.replace("\\n", "\n")).collect()
}

fn quoted(source: &str) -> impl Iterator<Item = &str> {
    source.split(['\'', '"']).skip(1).step_by(2).filter(|literal| literal.len() <= LONGEST_LITERAL)
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_gives_its_names_and_then_its_literals() {
        let words = words_of(r#"m.task is defined and not m['content'].startswith("<a>\n")"#);
        assert_eq!(words, ["m", "task", "m", "content", "<a>\n"]);
    }
}
