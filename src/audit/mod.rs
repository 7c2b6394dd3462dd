//! Finds faults in a template itself, which every faithful engine shares.
//!
//! The template is first asked what it supports. It is then shown ordinary conversations in a form
//! that it takes, one step at a time, and every rule looks at every step. Of all the steps that show
//! one fault, the simplest is cut down and becomes the finding's example.

mod arguments;
mod auditor;
mod bench;
mod conversation;
mod data;
mod fields;
mod finding;
mod framing;
mod kwargs;
pub(crate) mod markup;
mod probes;
mod rule;
mod rules;
mod shrink;
mod step;
mod subject;
mod support;
mod witness;

pub(crate) use auditor::{AuditError, Auditor, Levels};
pub(crate) use finding::{Audit, Finding, Rows, Severity};
pub(crate) use probes::probe_requests;
pub(crate) use rules::RULES;
pub(crate) use shrink::shrink as shrink_probe;
pub(crate) use subject::Subject;
pub(crate) use support::{Handling, Support};
