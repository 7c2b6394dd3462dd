use super::*;
use crate::chat::Continuation;
use crate::jinja::Dialect;

fn continued(body: &str, last: Json, field: &str) -> Result<String, Error> {
    let request =
        Request { continue_final_message: Continuation::Field(field.into()), ..Request::new([last]) };
    let text = chatml(body).render(&request)?.text;
    Ok(text.trim_start_matches("<|im_start|>assistant\n").into())
}

#[test]
fn a_continued_message_keeps_its_last_space_unless_the_template_trims() {
    assert_eq!(continued("{{ m.content }}", assistant("It is "), "content").unwrap(), "It is ");
    assert_eq!(continued("{{ m.content | trim }}", assistant("It is \u{1c}"), "content").unwrap(), "It is");
}

#[test]
fn the_last_text_part_is_continued() {
    let parts = json!([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}, {"type": "image"}]);
    let body = "{% for part in m.content %}[{{ part.text }}]{% endfor %}";
    assert_eq!(continued(body, assistant(parts), "content").unwrap(), "[a][b");
}

#[test]
fn reasoning_is_continued_under_any_of_its_names() {
    let text = continued("{{ m.thinking }}|{{ m.content }}", thinker("Hm", "No"), "reasoning_content");
    assert_eq!(text.unwrap(), "Hm");
}

#[test]
fn what_cannot_be_continued_is_named() {
    for (body, last, field, complaint) in [
        ("{{ m.content }}", assistant(Json::Null), "content", "has no `content`"),
        ("{{ m.content }}", thinker("Hm", ""), "thinking", "never reads `thinking`"),
        ("{{ m.content }}", assistant(json!([{"type": "image"}])), "content", "no text to continue"),
        ("{{ m.content | upper }}", assistant("quiet"), "content", "drops or changes"),
    ] {
        let error = continued(body, last, field).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_continued_message_has_no_mask_and_takes_no_generation_prompt() {
    let renderer = Renderer::new(tiny());
    let mut request = Request::new([user("Hi"), assistant("He")]);
    request.continue_final_message = Continuation::Content(true);
    assert_eq!(renderer.encode(&request).unwrap().assistant_masks().unwrap_err().cause(), Cause::BadRequest);
    request.add_generation_prompt = true;
    assert_eq!(renderer.render(&request).unwrap_err().cause(), Cause::BadRequest);
}

#[test]
fn messages_are_cleaned_as_transformers_does() {
    let request = Request::new([json!({"role": "assistant", "name": null, "reasoning": "r"})]);
    let text = renderer("{{ messages[0] | list | join(' ') }}").render(&request).unwrap().text;
    assert_eq!(text, "thinking role reasoning reasoning_content");
}

#[test]
fn kwargs_win_over_special_tokens_but_not_over_arguments() {
    let with = |name: &str| {
        let mut request = Request::new([user("Hi")]);
        request.chat_template_kwargs.insert(name.into(), "mine".into());
        renderer("{{ eos_token }}")
            .render(&request)
            .map(|rendered| rendered.text)
            .map_err(|error| error.cause())
    };
    assert_eq!(with("eos_token"), Ok("mine".into()));
    assert_eq!(with("messages"), Err(Cause::BadRequest));
    assert_eq!(with("max_length"), Err(Cause::Unsupported));
}

#[test]
fn masks_cover_generation_blocks_and_nothing_else() {
    let request = Request::new([user("Hi"), assistant("Hello"), user("Bye")]);
    let masked = |renderer: Renderer| {
        let encoded = renderer.encode(&request).unwrap();
        let ids = encoded.input_ids.iter().zip(encoded.assistant_masks().unwrap());
        decode(&renderer, &Vec::from_iter(ids.filter_map(|(id, inside)| inside.then_some(*id))))
    };
    assert_eq!(masked(Renderer::new(tiny())), "Hello<|im_end|>");
    assert_eq!(masked(chatml("{{ m.content }}")), "");
    assert_eq!(masked(renderer("")), "");
}

#[test]
fn a_traced_render_knows_the_line_of_each_byte() {
    let traced = Renderer::with_dialect(
        tiny().with_template("{{ 'ab' -}}\n\n{{ messages[0].content }}"),
        Dialect::Traced,
    );
    let rendered = traced.render(&Request::new([user("c")])).unwrap();
    assert_eq!([0, 1, 2].map(|offset| rendered.line_at(offset)), [Some(1), Some(1), Some(3)]);
}

#[test]
fn only_recent_templates_from_requests_stay_compiled() {
    let renderer = Renderer::new(tiny());
    let compiled = |number: usize| {
        let request = Request { chat_template: Some(number.to_string()), ..Request::default() };
        std::sync::Arc::downgrade(&renderer.template_for(&request).unwrap())
    };
    let all = Vec::from_iter((0..100).map(compiled));
    assert!(all[0].upgrade().is_none());
    assert!(all[99].ptr_eq(&compiled(99)));
}

#[test]
fn a_cause_has_one_name_everywhere() {
    for cause in Cause::ALLOWABLE.iter().chain(&[Cause::HistoryRewritten, Cause::TemplateError]) {
        assert_eq!(json!(cause), cause.name());
    }
}
