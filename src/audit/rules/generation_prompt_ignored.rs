//! `generation-prompt-ignored`

use crate::audit::conversation::{is_reply, prefix, reply, role, user};
use crate::audit::finding::Severity::{Error, Info, Warning};
use crate::audit::markup::quoted;
use crate::audit::rule::{EVERY_POLICY, Fault, Place, Reads, Rule, no_obstacle};
use crate::audit::step::{Step, Turn};

pub(super) const RULE: Rule = Rule {
    name: "generation-prompt-ignored",
    finds: "`add_generation_prompt` changes nothing: the assistant's header is never written, or always. Or it works the \
            wrong way round.",
    matters: "Without the header, a served model may go on with the user's turn. With one too many, every \
              training row ends in an open turn.",
    example: "{% endfor %}<|im_start|>assistant\\n",
    fix: "End the template with the header, inside `{% if add_generation_prompt %}`.",
    reads: Reads::Shape,
    obstacle: no_obstacle,
    check: |step| Vec::from_iter(check(step)),
};

fn check(step: &Step) -> Option<Fault> {
    let (text, request, framing) = (step.text()?, &step.request, &step.bench.framing);
    let count = request.messages.len();
    let same_either_way = || {
        let flipped = prefix(request, count, !request.add_generation_prompt);
        step.contrast("with the switch flipped", flipped).filter(|flipped| flipped.output == text)
    };
    let severity = if step.is_plain() { Error } else { Warning };
    let words_end = step.extent(count - 1)?.end;

    if step.reply().is_some() {
        // The header must be one that goes away, and not a closing tag with the role's name in it.
        let after_stop =
            words_end + framing.find_terminator(&text[words_end..]).map_or(0, |(at, stop)| at + stop.len());
        let header = Some(&text[after_stop..]).filter(|rest| framing.opens_reply(rest))?;
        step.continued(user()).text().filter(|longer| !longer.starts_with(text))?;
        let message =
            format!("{} follows the last reply even with add_generation_prompt off", quoted(header));
        let fault = Fault::new("always", severity, message).at(Place::Output(text.len() - 1));
        return Some(fault.quoting(header).beside(same_either_way()?).spoiling(EVERY_POLICY));
    }

    let flipped = step.contrast("with the switch flipped", prefix(request, count, false))?;
    if let Some(header) = flipped.output.strip_prefix(text).filter(|rest| framing.opens_reply(rest))
        && !framing.opens_reply(&text[words_end..])
    {
        let message = format!("{} is written only with add_generation_prompt off", quoted(header));
        let fault = Fault::new("inverted", severity, message).at(Place::Contrast(flipped.output.len() - 1));
        return Some(fault.beside(flipped).spoiling(EVERY_POLICY));
    }
    if flipped.output != text {
        return None;
    }
    let answered = step.continued(reply());
    let Turn { header, tail, .. } = answered.turns().find(|turn| turn.message == count)?;
    if framing.opens_reply(&answered.text()?[header]) && !framing.opens_reply(&text[words_end..]) {
        let message = "The assistant's header is not written even with add_generation_prompt on";
        return Some(Fault::new("never", severity, message).beside(flipped).spoiling(EVERY_POLICY));
    }
    // Elsewhere a turn may well go on with no new header, as after a tool result.
    let is_due = framing.opens_reply(&text[words_end..]) || !request.messages.iter().any(is_reply);
    let is_always_written = framing.opens_reply(&answered.text()?[tail]);
    let message = format!(
        "add_generation_prompt changes nothing: what opens the reply is always written after a {} message",
        role(&request.messages[count - 1])
    );
    (is_due && !is_always_written).then(|| Fault::new("not-needed", Info, message).beside(flipped))
}
