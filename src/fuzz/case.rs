//! A disagreement as a case file.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::yaml;
use crate::chat::Request;
use crate::files::{self, FileError};
use crate::suite::{PINNED_CLOCK, under};

/// The folder in `cases/` that holds what fuzzing has found.
const FOLDER: &str = "fuzz";

/// A case file with one case.
pub(crate) struct Case {
    pub text: String,
    /// The same request on the same model always gets the same name.
    file_stem: String,
}

impl Case {
    pub fn new(model: &str, name: &str, about: &str, request: &Request) -> Self {
        let mut case = Map::from_iter([("name".into(), name.into()), ("about".into(), about.into())]);
        if let Ok(Value::Object(fields)) = serde_json::to_value(request) {
            let defaults = json!({"add_generation_prompt": false, "now": PINNED_CLOCK});
            case.extend(fields.into_iter().filter(|(key, value)| defaults.get(key) != Some(value)));
        }
        let file = json!({"version": 1, "models": [model], "cases": [case]});
        let text = format!("# yaml-language-server: $schema=../schema.json\n{}", yaml::document(&file));
        Self { file_stem: format!("{model}-{}", &files::fingerprint(text.as_bytes())[..8]), text }
    }

    /// Writes the file into the project, and never over one with other contents.
    pub fn save(&self, root: &Path) -> Result<PathBuf, FileError> {
        let folder = under(root, "cases").join(FOLDER);
        let mut stem = self.file_stem.clone();
        for copy in 2.. {
            let path = folder.join(format!("{stem}.yaml"));
            if path.symlink_metadata().is_err() {
                files::write_atomically(&path, self.text.as_bytes())?;
                break;
            } else if files::read_text(&path).is_ok_and(|text| text == self.text) {
                break;
            }
            stem = format!("{}-{copy}", self.file_stem);
        }
        Ok(folder.join(format!("{stem}.yaml")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::Generator;
    use crate::jinja::{Dialect, Template};
    use crate::suite::{Problems, Topic};

    #[track_caller]
    fn assert_reads_back(request: &Request) {
        let case = Case::new("tiny", "found", "A test.", request);
        let mut problems = Problems::default();
        let topic = Topic::parse("fuzz", Path::new("fuzz.yaml"), &case.text, &mut problems);
        problems.or(()).unwrap_or_else(|problems| panic!("{problems}\n{}", case.text));
        // As text, because equal JSON values may still differ in the order of their keys.
        let [read, written] =
            [&topic.variants[0].query.request, request].map(|request| json!(request).to_string());
        assert_eq!(read, written, "{}", case.text);
    }

    #[test]
    fn every_generated_request_reads_back_exactly() {
        let words = "{{ x in ['<<', '~', 'null', 'No', '1e3', '0x1F', '- a', 'a: b', '#', '*a', 'tool_call', '---'] }}";
        let mut generator = Generator::new(1, &[&Template::compile(words, Dialect::Exact).unwrap()]);
        (0..400).for_each(|_| assert_reads_back(&generator.request()));
    }

    #[test]
    fn a_template_reads_back_whatever_white_space_it_ends_in() {
        let line =
            "{% for message in messages %}{{ message.role }}: {{ message.content }} # said{% endfor %}";
        for edge in ["", "\n", "\n\n", " ", "\r\n", "\t"] {
            for source in [format!("{line}\n\n  {line}{edge}"), format!("{edge}{line}\n{line}")] {
                let mut request = Generator::new(1, &[]).well_formed();
                request.chat_template = Some(source);
                assert_reads_back(&request);
            }
        }
    }

    #[test]
    fn invisible_characters_are_written_as_escapes() {
        let mut request = Request::new([json!({"role": "user", "content": "é\u{a0}\u{1c}\u{e0001}"})]);
        request.now = Some(PINNED_CLOCK);
        let text = Case::new("tiny", "found", "A test.", &request).text;
        assert!(
            text.ends_with("    messages:\n      - {role: user, content: \"é\\u00A0\\u001c\\U000E0001\"}\n"),
            "{text}"
        );
    }
}
