//! The scoreboard in a terminal.

use std::collections::BTreeSet;

use super::{Cause, Score, Scoreboard, Standing, Tally, model_of, topic_of};
use crate::report::style::{FAINT, STRONG};
use crate::report::visible;
use crate::report::words::{count, thousands};

const SHOWN_CAUSES: usize = 8;

type Row = Vec<String>;

impl Scoreboard {
    pub fn terminal(&self, verbose: bool) -> String {
        let limit = if verbose { usize::MAX } else { SHOWN_CAUSES };
        let mut text = aligned(&self.rows());
        for score in &self.scores {
            for (standing, title) in [
                (Standing::Fault, "faults"),
                (Standing::Explained, "explained by a change to the request"),
                (Standing::Unsupported, "unsupported"),
            ] {
                let causes: Vec<_> = score.causes.iter().filter(|cause| cause.standing == standing).collect();
                if !causes.is_empty() {
                    text += &format!("\n{STRONG}{}: {title}{STRONG:#}\n", visible::line(&score.name));
                    text += &listed(&causes, limit);
                }
            }
        }
        text
    }

    /// A header, the topics, an empty row and the totals.
    fn rows(&self) -> Vec<Row> {
        let row = |label: &str, cell: &dyn Fn(usize, &Score) -> String| -> Row {
            let cells = self.scores.iter().enumerate().map(|(column, score)| cell(column, score));
            std::iter::once(visible::line(label)).chain(cells).collect()
        };
        let by_topic: Vec<_> = self.scores.iter().map(|score| score.tallies(topic_of)).collect();
        let topics: BTreeSet<_> = by_topic.iter().flat_map(|tallies| tallies.keys()).collect();

        let mut rows = vec![row("passed/judged", &|_, score| visible::line(&score.name))];
        rows.extend(topics.into_iter().map(|topic| {
            row(topic, &|column, _| share(by_topic[column].get(topic).copied().unwrap_or_default()))
        }));
        rows.extend([
            Row::new(),
            row("all", &|_, score| share(score.total())),
            row("faults", &|_, score| thousands(score.total().faults)),
            row("explained", &|_, score| thousands(score.total().explained)),
            row("unsupported", &|_, score| thousands(score.total().unsupported)),
            row("faultless models", &|_, score| {
                let models = score.tallies(model_of);
                let faultless = models.values().filter(|tally| tally.passed > 0 && tally.faults == 0);
                format!("{}/{}", faultless.count(), models.len())
            }),
        ]);
        rows
    }
}

/// Passes among the trials that say something about rendering. Rounding down keeps 100% honest.
fn share(Tally { passed, faults, .. }: Tally) -> String {
    match (passed * 100).checked_div(passed + faults) {
        Some(percent) => format!("{}/{} {percent:>3}%", thousands(passed), thousands(passed + faults)),
        None => "-".into(),
    }
}

fn aligned(rows: &[Row]) -> String {
    let width = |column| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell: &String| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |(number, row): (usize, &Row)| {
        let cells = row.iter().enumerate().map(|(column, cell)| match column {
            0 => format!("{cell:<0$}", width(column)),
            _ => format!("   {cell:>0$}", width(column)),
        });
        let style = if number == 0 { STRONG } else { anstyle::Style::new() };
        format!("{style}{}{style:#}\n", cells.collect::<String>())
    };
    rows.iter().enumerate().map(line).collect()
}

fn listed(causes: &[&Cause], limit: usize) -> String {
    let (shown, rest) = causes.split_at(limit.min(causes.len()));
    let mut text = String::new();
    for Cause { kind, message, trials, .. } in shown {
        let words = if kind.is_empty() { message.clone() } else { format!("{kind}: {message}") };
        let example = visible::line(trials.first().map_or("", String::as_str));
        text += &format!("{:>7}  {}\n", thousands(trials.len()), visible::line(&words));
        text += &format!("{:>7}  {FAINT}{example}{FAINT:#}\n", "");
    }
    if !rest.is_empty() {
        let trials = thousands(rest.iter().map(|cause| cause.trials.len()).sum());
        text += &format!("{trials:>7}  with {}, which --verbose shows\n", count(rest.len(), "other cause"));
    }
    text
}
