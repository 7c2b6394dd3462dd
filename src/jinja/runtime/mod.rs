//! What a lowered template calls while the virtual machine runs it.

mod loops;
mod macros;
mod operation;
mod operator;
mod transcript;

pub(super) use loops::{LOOKS_AHEAD, Loop, LoopPlan};
pub(super) use macros::Signature;
pub(super) use operation::{Operation, Part, Writing};
pub(super) use operator::Operator;
pub(super) use transcript::{Position, Transcript};
