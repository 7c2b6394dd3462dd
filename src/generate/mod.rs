//! Makes up requests from a seed, and shrinks one that shows a fault.
//!
//! A [`Generator`] writes conversations in a template's own words. An [`Explorer`] also watches which
//! branches they take, and changes them to take the others.

mod conversation;
mod dice;
mod explore;
mod mutate;
mod shrink;
mod tools;
mod tree;
mod values;
mod vocabulary;

use crate::chat::Request;
use crate::jinja::Template;
use dice::Dice;
use vocabulary::Vocabulary;

pub(crate) use explore::Explorer;
pub(crate) use shrink::shrink;

/// An endless supply of requests. The same seed and templates give the same ones, and each pins the clock.
pub(crate) struct Generator {
    dice: Dice,
    vocabulary: Vocabulary,
}

impl Generator {
    pub fn new(seed: u64, templates: &[&Template]) -> Self {
        Self { dice: Dice::new(seed), vocabulary: Vocabulary::of(templates) }
    }

    /// A request that may be odd in any way that JSON allows: fields missing, added or of another type.
    pub fn request(&mut self) -> Request {
        let mut request = self.well_formed();
        for _ in 0..self.dice.between(0, 3) {
            request = self.mutate(&request, &[]);
        }
        request
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jinja::Dialect;

    fn requests(seed: u64, source: &str) -> Vec<Request> {
        let template = Template::compile(source, Dialect::Exact).unwrap();
        let mut generator = Generator::new(seed, &[&template]);
        (0..300).map(|_| generator.request()).collect()
    }

    #[test]
    fn the_seed_decides_the_requests() {
        assert_eq!(requests(1, "{{ mood }}"), requests(1, "{{ mood }}"));
        assert_ne!(requests(1, "{{ mood }}"), requests(2, "{{ mood }}"));
    }

    #[test]
    fn even_odd_requests_can_be_written_as_cases() {
        for request in requests(3, "{{ messages }}{{ tools }}{{ documents }}{{ padding }}") {
            let lists = [Some(&request.messages), request.tools.as_ref(), request.documents.as_ref()];
            assert!(lists.into_iter().flatten().flatten().all(|item| item.is_object()), "{request:?}");
            assert!(!request.messages.is_empty() && request.now.is_some(), "{request:?}");
            assert!(request.chat_template_kwargs.is_empty(), "{request:?}");
        }
    }

    #[test]
    fn variables_take_the_values_that_the_template_compares_them_with() {
        let requests = requests(4, "{% if mood == 'stormy' %}!{% endif %}");
        assert!(
            requests.iter().any(|request| request.chat_template_kwargs.get("mood") == Some(&"stormy".into()))
        );
    }
}
