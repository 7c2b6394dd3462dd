//! Renders that share their work, on real templates.

use super::super::conversation::{Conversation, View};
use super::*;
use crate::generate::Generator;
use crate::model::{Model, Source, trl_templates};
use crate::reference::pinned_version;

const CONVERSATIONS: usize = 4;

#[test]
fn every_prefix_reads_the_same_on_each_of_trls_templates() {
    let version = pinned_version("trl");
    for (seed, name) in (0..).zip(trl_templates(version).unwrap()) {
        let source = Source::Trl { version: version.into(), template: name.clone() };
        let renderer = Renderer::new(Model::from_source(&source).unwrap());
        let mut generator = Generator::new(seed, &[&renderer.template_for(&Request::default()).unwrap()]);
        for request in std::iter::repeat_with(|| generator.request()).take(CONVERSATIONS) {
            let Ok(afresh) = Conversation::new(&renderer, &request) else { continue };
            let sharing = Conversation::new(&renderer, &request).unwrap().for_many_renders();
            for length in 1..=request.messages.len() {
                let turn = View { thinking: Some(length % 3 == 0), ..View::finished(length) };
                for view in [turn, turn.prompt_of(length - 1)] {
                    let [shared, expected] = [&sharing, &afresh].map(|conversation| {
                        conversation
                            .render(view)
                            .map(|it| (it.text, it.spans))
                            .map_err(|error| error.to_string())
                    });
                    assert_eq!(shared, expected, "{name} on {view:?} of {request:?}");
                }
            }
        }
    }
}
