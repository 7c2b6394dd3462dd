//! `chatparity encode`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use indicatif::ProgressStyle;
use jiff::civil::DateTime;
use serde_json::Value;

use super::output::{PlainFormat, progress_bar};
use super::render::kwarg;
use super::{Globals, Result, Verdict, say};
use crate::chat::dataset::Dataset;
use crate::chat::{Conversion, Escape, LabelPolicy, Nulls, SampleFault};
use crate::encode::{Job, Shard};
use crate::render::{Cause, Renderer, RowOptions};
use crate::report;

const EXAMPLES: &str = "\
Examples:
  chatparity encode chats.jsonl -m HuggingFaceTB/SmolLM2-135M-Instruct -o rows.parquet
  chatparity encode *.parquet -m ./model --labels assistant --rejects bad.jsonl -o rows.jsonl
  zcat chats.jsonl.gz | chatparity encode - -m ./model --shard 0/4 -o rows-0.parquet";

/// Turn a data set into labelled training rows.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Files of JSON Lines, a JSON array or Parquet; `-` is stdin.
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// A Hub id, a model folder, or the name of a model in `cases/`.
    #[arg(short, long)]
    model: String,
    /// The file to write, ending in .jsonl or .parquet.
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Use this template instead of the model's.
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,

    /// Which tokens are trained.
    #[arg(long, value_enum, default_value_t, value_name = "POLICY")]
    labels: LabelPolicy,
    /// End each row in the generation prompt, and train nothing.
    #[arg(long, conflicts_with = "labels")]
    generation: bool,
    /// Which tokens in the data are encoded as ordinary text.
    #[arg(long, value_enum, default_value_t)]
    escape: Escape,
    /// Set `enable_thinking` for rows that do not, instead of following each turn.
    #[arg(long, value_name = "on|off", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    thinking: Option<bool>,
    /// Set a template variable for rows that do not. VALUE is JSON, or else text.
    #[arg(long = "kwarg", value_name = "NAME=VALUE", value_parser = kwarg)]
    kwargs: Vec<(String, Value)>,
    /// The time that templates see, such as 2026-03-04T05:06:07. By default, the start of the run.
    #[arg(long, value_name = "TIME", value_parser = crate::chat::clock::parse)]
    now: Option<DateTime>,

    /// Encode the rows that this cause would reject. Repeat it, or part causes with commas.
    #[arg(long, value_name = "CAUSE", value_delimiter = ',', value_parser = allowable())]
    allow: Vec<String>,
    /// Write rejected rows to this JSON Lines file and go on, instead of stopping at the first.
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// What a null means in tool arguments, schemas and results.
    #[arg(long, value_enum, default_value_t)]
    nulls: Nulls,
    /// What joins Alpaca's `instruction` to its `input`. By default, a line break.
    #[arg(long, value_name = "TEXT")]
    input_separator: Option<String>,
    /// Expand media to placeholders, but compute and write no tensors.
    #[arg(long)]
    no_features: bool,

    /// Encode only every Nth row, starting at row I. I runs from 0 to N-1.
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Shard,
    /// How many threads encode. By default, one a core.
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The form of the summary.
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

fn allowable() -> PossibleValuesParser {
    let causes = Cause::ALLOWABLE.iter().map(|cause| cause.name());
    PossibleValuesParser::new(causes.chain(SampleFault::ALLOWABLE.map(SampleFault::name)))
}

pub(super) fn run(globals: &Globals, arguments: Arguments) -> Result<Verdict> {
    let renderer = Renderer::new(globals.model(&arguments.model, arguments.template.as_deref())?);
    if renderer.model().has_stand_in_tokenizer() {
        let remedy = "to train, name the real model and give this template with --template";
        say(
            "warning",
            &format!("{} has a stand-in tokenizer, whose ids fit no model; {remedy}", arguments.model),
        );
    }
    let (dataset, format) = (Dataset::open(&arguments.data)?, arguments.format);
    let job = arguments.into_job();

    let layout = match dataset.size() {
        Some(_) => "{prefix} {bar:30} {bytes}/{total_bytes} {eta}",
        None => "{prefix} {bytes} ({bytes_per_sec})",
    };
    let bar = progress_bar("encoding", dataset.size().unwrap_or(0) as usize);
    bar.set_style(ProgressStyle::with_template(layout)?);
    let summary = job.run(&renderer, dataset, &move |bytes| bar.inc(bytes))?;

    let rejects = job.rejects.as_deref();
    if summary.stopped_by.is_none() || format == PlainFormat::Json {
        format.emit(
            || report::encode::terminal(&summary, &job.output, rejects),
            || report::encode::json(&summary),
        )?;
    }
    let Some(rejection) = &summary.stopped_by else { return Ok(Verdict::Pass) };
    say("error", &report::encode::stop(rejection, rejects));
    Ok(Verdict::Fail)
}

impl Arguments {
    fn into_job(self) -> Job {
        let is_allowed = |name: &str| self.allow.iter().any(|allowed| allowed == name);
        let conversion = Conversion {
            allow: SampleFault::ALLOWABLE.into_iter().filter(|fault| is_allowed(fault.name())).collect(),
            nulls: self.nulls,
            input_separator: self.input_separator.unwrap_or(Conversion::default().input_separator),
            ..Conversion::default()
        };
        let rows = RowOptions {
            labels: self.labels,
            escape: self.escape,
            generation: self.generation,
            allow: Cause::ALLOWABLE.iter().copied().filter(|cause| is_allowed(cause.name())).collect(),
        };
        let thinking = self.thinking.map(|on| ("enable_thinking".to_owned(), on.into()));
        Job {
            output: self.output,
            rejects: self.rejects,
            shard: self.shard,
            threads: self.threads,
            conversion,
            rows,
            kwargs: self.kwargs.into_iter().chain(thinking).collect(),
            now: self.now.unwrap_or_else(|| jiff::ZonedDateTime::now().datetime()),
            features: !self.no_features,
        }
    }
}
