//! The text that a render has written, and where its generation blocks lie in it.
//!
//! Transformers takes a block's start from the top-level output so far. Inside a macro, a set, filter
//! or call block, a recursive loop or another generation block, that misses the text still held back,
//! so its span cannot be trusted.

use std::cell::RefCell;
use std::ops::Range;

use minijinja::Value;

use crate::jinja::budget::{self, Buffer};
use crate::jinja::error::{Result, unsupported};
use crate::jinja::python::string;
use crate::jinja::syntax::Line;
use crate::jinja::{Output, TemplateError};

/// Most conversations fit, and are spared being copied as their text grows.
const USUAL_BYTES: usize = 4096;

thread_local! {
    /// The machine's state would keep it in a map, to be searched for each write.
    static TRANSCRIPT: RefCell<Transcript> = RefCell::default();
}

#[derive(Default)]
pub(crate) struct Transcript {
    pub(super) text: Buffer,
    /// How many blocks are holding back their text.
    open: usize,
    spans: Vec<Range<usize>>,
    misplaced: Option<Line>,
    lines: Vec<(usize, usize)>,
}

/// How much has been written.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    bytes: usize,
    spans: usize,
}

impl Transcript {
    /// Runs a render, and gives what it wrote.
    pub fn record(render: impl FnOnce() -> Result<()>) -> Result<Output> {
        TRANSCRIPT.set(Self { text: Buffer::expecting(USUAL_BYTES), ..Self::default() });
        let (result, transcript) = (render(), TRANSCRIPT.take());
        result.map(|()| transcript.finish())
    }

    /// That of the render which this thread is running. The work must not call a macro.
    #[inline]
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        TRANSCRIPT.with_borrow_mut(work)
    }

    /// Begins a block whose text Jinja2 holds back, and returns where it starts.
    pub(super) fn open(&mut self) -> usize {
        self.open += 1;
        self.text.len()
    }

    /// Ends the block and leaves its text in place.
    pub(super) fn keep(&mut self) {
        self.open -= 1;
    }

    /// Ends the block and takes its text out.
    pub(super) fn cut(&mut self, start: usize) -> Result<Value> {
        self.keep();
        let text = string(&self.text[start..])?;
        self.text.truncate(start);
        self.lines.truncate(self.lines.partition_point(|&(offset, _)| offset < start));
        Ok(text)
    }

    pub(super) fn end_generation(&mut self, start: usize, line: Line) -> Result<()> {
        self.keep();
        if self.open > 0 {
            self.misplaced.get_or_insert(line);
        }
        budget::hold(2 * size_of::<Range<usize>>()).map(|()| self.spans.push(start..self.text.len()))
    }

    /// Notes that this line writes what comes next.
    pub(super) fn attribute(&mut self, line: Line) -> Result<()> {
        if self.lines.pop_if(|(offset, _)| *offset == self.text.len()).is_none() {
            budget::hold(2 * size_of::<(usize, usize)>())?;
        }
        self.lines.push((self.text.len(), line.into()));
        Ok(())
    }

    pub fn position(&self) -> Position {
        Position { bytes: self.text.len(), spans: self.spans.len() }
    }

    /// The text from a place outside any block, and the spans in it. `None` once a span is misplaced.
    pub fn since(&self, start: Position) -> Option<(&str, Vec<Range<usize>>)> {
        let relative = |span: &Range<usize>| span.start - start.bytes..span.end - start.bytes;
        let spans = self.spans[start.spans..].iter().map(relative);
        self.misplaced.is_none().then(|| (&self.text[start.bytes..], spans.collect()))
    }

    /// Writes again what [`since`](Self::since) gave.
    pub fn repeat(&mut self, text: &str, spans: &[Range<usize>]) -> Result<()> {
        let start = self.text.len();
        budget::hold(2 * size_of_val(spans))?;
        self.spans.extend(spans.iter().map(|span| start + span.start..start + span.end));
        self.text.push(text)
    }

    fn finish(self) -> Output {
        let spans = self.misplaced.map_or(Ok(self.spans), |line| {
            let construct = "the mask of a generation block inside a macro, a recursive loop or a set, filter, call or \
                             generation block, which Transformers misplaces,";
            Err(TemplateError::at(line, unsupported(construct)))
        });
        Output { text: self.text.into_string(), spans, lines: self.lines }
    }
}
