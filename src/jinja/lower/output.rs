//! Lowering `{{ … }}` and text. Fixed text rides along with the write next to it, and the terms of a
//! `+` or `~` chain are written one by one.

use std::borrow::Cow;

use super::assembler::Assembler;
use super::tree::{Expression, Form};
use super::{Purpose, Result};
use crate::jinja::python::{arithmetic, print};
use crate::jinja::runtime::{Operation, Operator, Part, Writing};

impl<'s> Assembler<'s> {
    /// Lowers a run of outputs that no other statement interrupts.
    pub fn outputs(&mut self, outputs: &[&Expression<'s>]) -> Result<()> {
        if self.purpose == Purpose::Tracing {
            return outputs.iter().try_for_each(|output| {
                self.trace_line(output);
                self.run(&[output])
            });
        }
        self.run(outputs)
    }

    /// Writes the string on the stack, which this expression gave.
    pub fn write_verbatim(&mut self, source: &Expression) {
        self.operate(Operation::ExpectString, 1);
        self.trace_line(source);
        self.write(Writing { parts: vec![Part::Operand], ..Writing::default() }, 1);
    }

    fn trace_line(&mut self, source: &Expression) {
        if self.purpose == Purpose::Tracing {
            self.perform(Operation::TraceLine(source.line), 0);
        }
    }

    fn run(&mut self, outputs: &[&Expression<'s>]) -> Result<()> {
        let mut outputs = outputs.iter().map(|&output| (output, fixed_text(output))).peekable();
        let mut text = take_text(&mut outputs);
        while let Some((output, _)) = outputs.next() {
            let (before, after) = (text, take_text(&mut outputs));
            text = match direct_write(output) {
                Some((operation, operands)) => {
                    self.write_text(before);
                    let count = self.operands(output, operands)?;
                    self.perform(operation, count);
                    after
                }
                None => self.write_between(before, output, after).map(|()| String::new())?,
            };
        }
        self.write_text(text);
        Ok(())
    }

    fn write_between(&mut self, before: String, output: &Expression<'s>, after: String) -> Result<()> {
        let (terms, is_sum) = match &output.form {
            Form::Apply(operator @ (Operator::Sum | Operator::Concatenate), terms) => {
                (terms.as_slice(), matches!(operator, Operator::Sum))
            }
            _ => (std::slice::from_ref(output), false),
        };
        let text = |term: &Expression| {
            Some(term.known.as_ref().filter(|value| arithmetic::is_plain_string(value))?.as_str()?.to_owned())
        };
        let parts: Vec<_> = terms.iter().map(|term| text(term).map_or(Part::Operand, Part::Text)).collect();
        let operands =
            terms.iter().zip(&parts).filter_map(|(term, part)| matches!(part, Part::Operand).then_some(term));
        let count = self.operands(output, operands)?;
        self.write(Writing { before, parts, is_sum, after }, count);
        Ok(())
    }

    fn write_text(&mut self, text: String) {
        if !text.is_empty() {
            self.write(Writing { before: text, ..Writing::default() }, 0);
        }
    }

    fn write(&mut self, writing: Writing, operands: usize) {
        self.cost += writing.parts.len();
        self.perform(Operation::Write(writing), operands);
    }
}

fn fixed_text<'e>(output: &'e Expression) -> Option<Cow<'e, str>> {
    print::text(output.known.as_ref()?).ok()
}

/// The operation that writes this output as it makes it, and its operands.
fn direct_write<'e, 's>(output: &'e Expression<'s>) -> Option<(Operation, &'e [Expression<'s>])> {
    match &output.form {
        Form::Call(shape, operands) if matches!(operands[0].form, Form::Name(_)) => {
            Some((Operation::WriteCall(shape.clone()), operands))
        }
        Form::Apply(Operator::Filter(name, _, shape), operands) if name == "tojson" => {
            Some((Operation::WriteJson(shape.clone()), operands))
        }
        _ => None,
    }
}

/// Joins the fixed text that comes next.
fn take_text<'t, T>(
    outputs: &mut std::iter::Peekable<impl Iterator<Item = (T, Option<Cow<'t, str>>)>>,
) -> String {
    std::iter::from_fn(|| outputs.next_if(|(_, text)| text.is_some())?.1).collect()
}
