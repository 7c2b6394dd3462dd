//! `chatparity fuzz`

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::engines::{ENGINES, EngineArguments};
use super::output::{PlainFormat, progress_bar};
use super::{Globals, Result, Verdict, add, say};
use crate::check::Evidence;
use crate::fuzz::{Budget, Case, Disagreement, Fuzzer};
use crate::model::Model;
use crate::render::Renderer;
use crate::report::fuzz::{Find, Fuzzed, FuzzedModel};
use crate::suite::{self, Problems, Suite};

const REQUESTS_PER_MODEL: usize = 1000;

/// The models by name. Those that a pattern matches may be hundreds, so each is loaded in its turn.
type Targets = IndexMap<String, Option<Model>>;

/// Search for a conversation on which two engines disagree, and shrink it into a case.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chatparity fuzz smollm3 --tokens
  chatparity fuzz 'qwen3*' --time 60 --seed 7
  chatparity fuzz draft.jinja --engine minijinja --reference builtin --no-save")]
pub(super) struct Arguments {
    /// A model, or a pattern of the project's model names with `*` [default: all of the project's].
    #[arg(value_name = "MODEL")]
    models: Vec<String>,
    /// The same, as the other commands spell it.
    #[arg(short, long, value_name = "MODEL")]
    model: Vec<String>,
    /// Use this template instead of the model's.
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    #[arg(long, default_value = "builtin", help = ENGINES)]
    engine: String,
    /// The engine that is taken to be right.
    #[arg(long, value_name = "ENGINE", default_value = "transformers")]
    reference: String,
    /// The same seed gives the same requests.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many requests the models share [default: 1,000 each, or no limit with --time].
    #[arg(short = 'n', long, value_name = "COUNT")]
    requests: Option<NonZeroUsize>,
    /// How much time the models share.
    #[arg(long, value_name = "SECONDS")]
    time: Option<NonZeroU32>,
    /// Stop at this many disagreements. Each model gives at most one of a kind.
    #[arg(long, value_name = "COUNT", default_value = "1")]
    stop_after: NonZeroUsize,
    /// Compare token ids and assistant masks as well as text.
    #[arg(long)]
    tokens: bool,
    /// Send only requests of the shapes that real clients send.
    #[arg(long)]
    well_formed: bool,
    /// Show the cases, but write nothing into the project.
    #[arg(long)]
    no_save: bool,
    /// The report's format.
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    #[command(flatten)]
    engines: EngineArguments,
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    if arguments.engine == arguments.reference {
        return Err(format!(
            "`{}` would be compared with itself; give another --reference",
            arguments.engine
        )
        .into());
    }
    let (engine, reference) =
        (arguments.engines.open(&arguments.engine)?, arguments.engines.open(&arguments.reference)?);
    let Arguments { seed, tokens, well_formed, .. } = arguments;
    let fuzzer = Fuzzer { engine: engine.as_ref(), reference: reference.as_ref(), seed, tokens, well_formed };
    let models = arguments.targets(globals)?;
    let mut fuzzed = Fuzzed::new(&fuzzer);

    let started = Instant::now();
    let searched = arguments.search(globals, &fuzzer, models, &mut fuzzed);
    fuzzed.elapsed = started.elapsed();
    // What was found before an engine broke down is still worth showing.
    if !fuzzed.models.is_empty() {
        arguments.format.emit(|| fuzzed.terminal(), || fuzzed.json())?;
    }
    searched?;
    if fuzzed.tally().compared() == 0 {
        return Err(
            "nothing was compared: no request got an answer that both engines could be held to".into()
        );
    }
    Ok(Verdict::of(fuzzed.finds.is_empty()))
}

impl Arguments {
    fn targets(&self, globals: &Globals) -> Result<Targets> {
        let mut words: Vec<_> = self.models.iter().chain(&self.model).map(String::as_str).collect();
        if words.is_empty() {
            words.push("*");
        }
        let mut targets = Targets::new();
        for word in words {
            if word.contains('*') {
                targets.extend(matching_models(&globals.root, word)?.into_iter().map(|name| (name, None)));
            } else {
                targets.insert(word.into(), Some(self.load(globals, word)?));
            }
        }
        match self.requests {
            Some(requests) if requests.get() < targets.len() => {
                Err(format!("--requests {requests} is too few for {} models to share", targets.len()).into())
            }
            _ => Ok(targets),
        }
    }

    fn load(&self, globals: &Globals, name: &str) -> Result<Model> {
        let model = globals.model(name, self.template.as_deref())?;
        if self.tokens && !model.has_tokenizer() {
            say("note", &format!("{name} has no tokenizer, so only its text is compared"));
        }
        Ok(model)
    }

    fn search(&self, globals: &Globals, fuzzer: &Fuzzer, models: Targets, fuzzed: &mut Fuzzed) -> Result<()> {
        let by_default = if self.time.is_some() { usize::MAX } else { REQUESTS_PER_MODEL * models.len() };
        let mut budget = Budget {
            requests: self.requests.map_or(by_default, NonZeroUsize::get),
            deadline: self.time.map(|time| Instant::now() + Duration::from_secs(time.get().into())),
            disagreements: self.stop_after.get(),
        };
        let bar = progress_bar("fuzzing", self.time.map_or(budget.requests, |time| time.get() as usize));
        let started = Instant::now();
        // Under a time limit the bar counts seconds.
        let advance = |requests: usize| match self.time {
            Some(_) => bar.set_position(started.elapsed().as_secs()),
            None => bar.inc(requests as u64),
        };
        let model_count = models.len();
        for (index, (name, model)) in models.into_iter().enumerate() {
            let subject = Renderer::new(model.map_or_else(|| bar.suspend(|| self.load(globals, &name)), Ok)?);
            let outcome = fuzzer.search(&subject, budget.share(model_count - index), advance)?;
            budget.spend(&outcome);
            bar.suspend(|| {
                if let Some(cause) = outcome.tally.why_nothing_was_compared() {
                    say("warning", &format!("nothing was compared on {name}: {cause}"));
                }
                let finds = outcome.disagreements.into_iter();
                fuzzed
                    .finds
                    .extend(finds.map(|found| self.keep(globals, fuzzer, &name, subject.model(), found)));
            });
            fuzzed.models.push(FuzzedModel { name, tally: outcome.tally, coverage: outcome.coverage });
            if budget.is_spent() {
                let skipped = model_count - index - 1;
                if skipped > 0 && budget.disagreements > 0 {
                    bar.suspend(|| {
                        say("warning", &format!("the time ran out before the last {skipped} of the models"))
                    });
                }
                break;
            }
        }
        Ok(())
    }

    /// Makes the disagreement a case, and saves it. If that fails, the report still shows it.
    fn keep(
        &self,
        globals: &Globals,
        fuzzer: &Fuzzer,
        name: &str,
        model: &Model,
        found: Disagreement,
    ) -> Find {
        let Disagreement { kind, mut request, expected, actual } = found;
        request.chat_template =
            self.template.as_ref().and_then(|_| model.templates().values().next().cloned());
        let about = format!(
            "Fuzzing found that {} differs from {} here.",
            fuzzer.engine.name(),
            fuzzer.reference.name()
        );
        let case_for = |model: &str| Case::new(model, &format!("{}-differs", kind.name()), &about, &request);

        let save = || -> Result<_> {
            let listed = list_model(globals, name, model)?;
            let case = case_for(&listed);
            Ok((case.save(&globals.root)?, case, listed))
        };
        let warn = |error| say("warning", &format!("the case for {name} was not saved: {error}"));
        let (file, case, next_steps) =
            match (!self.no_save).then(save).and_then(|saved| saved.map_err(warn).ok()) {
                Some((file, case, listed)) => (Some(file), case, self.next_steps(&globals.root, &listed)),
                None => (None, case_for(name), Vec::new()),
            };
        let evidence = Evidence::new(kind, &expected, &actual, model);
        Find { model: name.into(), kind, request, evidence, case: case.text, file, next_steps }
    }

    fn next_steps(&self, root: &Path, model: &str) -> Vec<String> {
        let (root, cases) = (root.to_string_lossy(), format!("{model}/fuzz"));
        let elsewhere: &[&str] = if root == "." { &[] } else { &["--root", &root] };
        let steps: [&[&str]; 2] = [&["record", model], &["check", &cases, "--engine", &self.engine]];
        let lines = steps.map(|step| shlex::try_join([&["chatparity"], step, elsewhere].concat()));
        lines.into_iter().flatten().collect()
    }
}

fn matching_models(root: &Path, pattern: &str) -> Result<Vec<String>> {
    let mut problems = Problems::default();
    let listed = Suite::models(root, &mut problems)?;
    let names = problems.or(listed)?.into_iter().map(|entry| entry.name);
    let names: Vec<_> = names.filter(|name| suite::matches(pattern, name)).collect();
    if names.is_empty() {
        Err(format!("no model of the project matches `{pattern}`").into())
    } else {
        Ok(names)
    }
}

/// The model's name in the project. A case can only name a listed model, so any other is listed first.
fn list_model(globals: &Globals, name: &str, model: &Model) -> Result<String> {
    if let Some(entry) = globals.listed_model(name)? {
        return Ok(entry.name);
    }
    let mut spec = add::pin(&globals.root, name)?;
    // The commit that was fuzzed, which may be older than the Hub's newest.
    spec.revision = spec.revision.and(model.revision().map(String::from));
    let entry = suite::start_project(&globals.root, &spec.default_name(), spec)?;
    say("note", &format!("`{}` is listed in {}", entry.name, entry.place.file.display()));
    Ok(entry.name)
}
