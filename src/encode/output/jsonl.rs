//! Rows as JSON Lines.

use std::io::{self, Write};

use serde::Serialize;

use super::OutputRow;

pub(super) fn write(rows: impl Iterator<Item = OutputRow>, out: &mut impl Write) -> io::Result<()> {
    let mut line = Line::default();
    for OutputRow { source, row, features } in rows {
        line.text.clear();
        write!(line.text, "{{\"row\":{source}")?;
        line.member("input_ids", &row.input_ids)?;
        line.runs("attention_mask", &row.attention_mask())?;
        line.runs("labels", &row.labels())?;
        line.runs("loss_weights", &row.loss_weights())?;
        line.member("position_ids", &row.position_ids())?;
        for (name, types) in
            [("token_type_ids", row.token_type_ids()), ("mm_token_type_ids", row.mm_token_type_ids())]
        {
            types.map(|types| line.runs(name, &types)).transpose()?;
        }
        if !features.is_empty() {
            line.member("features", &features)?;
        }
        row.extra_info.as_ref().map(|info| line.member("extra_info", info)).transpose()?;
        line.text.extend(b"}\n");
        out.write_all(&line.text)?;
    }
    Ok(())
}

#[derive(Default)]
struct Line {
    text: Vec<u8>,
}

impl Line {
    fn member(&mut self, name: &str, value: &impl Serialize) -> io::Result<()> {
        write!(self.text, ",\"{name}\":")?;
        Ok(serde_json::to_writer(&mut self.text, value)?)
    }

    /// A list that is mostly long runs of one number, which is formatted once and then copied.
    fn runs<T: Serialize + PartialEq>(&mut self, name: &str, values: &[T]) -> io::Result<()> {
        write!(self.text, ",\"{name}\":[")?;
        for run in values.chunk_by(T::eq) {
            let start = self.text.len();
            serde_json::to_writer(&mut self.text, &run[0])?;
            self.text.push(b',');
            let end = start + (self.text.len() - start) * run.len();
            while self.text.len() < end {
                self.text.extend_from_within(start..self.text.len().min(start + end - self.text.len()));
            }
        }
        self.text.pop_if(|last| *last == b',');
        self.text.push(b']');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_written_as_any_list_is() {
        for length in 0..20 {
            let values = [vec![-100; length], vec![7, 8], vec![9; length]].concat();
            for values in [&values[..], &[]] {
                let (mut quick, mut plain) = (Line::default(), Line::default());
                quick.runs("labels", values).unwrap();
                plain.member("labels", &values).unwrap();
                assert_eq!(quick.text, plain.text);
            }
        }
    }
}
