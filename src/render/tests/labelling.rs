use proptest::prelude::*;

use super::*;

fn two_turns() -> Sample {
    sample([user("Hi"), thinker("Hm", "Hello"), user("Bye"), assistant("Farewell")])
}

fn prefix_error(renderer: &Renderer, sample: &Sample, labels: LabelPolicy) -> PrefixError {
    match renderer.rows(sample, &policy(labels)) {
        Err(Error::Prefix(error)) => error,
        other => panic!("not a prefix error: {other:?}"),
    }
}

#[test]
fn each_weighted_turn_gets_a_row() {
    let renderer = renderer(FORGETFUL);
    let rows = renderer.rows(&two_turns(), &RowOptions::default()).unwrap();
    let replies = Vec::from_iter(rows.iter().flat_map(|row| trained(&renderer, row)));
    assert_eq!(replies, ["<think>Hm</think>Hello<|im_end|>", "Farewell<|im_end|>"]);

    let weighted = Sample { weights: vec![1.0, 1e-7, 1.0, 0.5], extra_info: Some(json!(7)), ..two_turns() };
    let [row] = &renderer.rows(&weighted, &RowOptions::default()).unwrap()[..] else { panic!("not one row") };
    let (start, length) = (row.supervised[0].tokens.start, row.input_ids.len());
    assert_eq!(row.labels()[start - 1..=start], [IGNORE_INDEX, row.input_ids[start].into()]);
    assert_eq!(row.loss_weights()[start - 1..=start], [0.0, 0.5]);
    assert_eq!(row.position_ids(), Vec::from_iter(1..=length as u32));
    assert_eq!((row.token_type_ids(), &row.extra_info), (None, &Some(json!(7))));
}

#[test]
fn thinking_follows_the_turn_unless_it_is_set() {
    let renderer = chatml("{{ enable_thinking if loop.first }}{{ m.reasoning_content }}{{ m.content }}");
    let switches = |sample: &Sample| {
        let rows = renderer.rows(sample, &RowOptions::default()).unwrap();
        Vec::from_iter(rows.iter().map(|row| row.text.contains("True")))
    };
    let mut sample = two_turns();
    sample.request.messages.extend([user("So?"), assistant("<think>Hm</think>Yes")]);
    assert_eq!(switches(&sample), [true, false, true]);
    sample.request.chat_template_kwargs.insert("enable_thinking".into(), false.into());
    assert_eq!(switches(&sample), [false; 3]);
}

#[test]
fn the_assistant_policy_weighs_turns_with_or_without_generation_blocks() {
    let plain = chatml(
        "{% if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content }}",
    );
    for renderer in [Renderer::new(tiny()), plain] {
        let row = |weights: &[f64]| {
            let sample = Sample { weights: weights.into(), ..two_turns() };
            renderer.rows(&sample, &policy(LabelPolicy::Assistant)).unwrap().remove(0)
        };
        assert_eq!(trained(&renderer, &row(&[])), ["<think>Hm</think>Hello<|im_end|>", "Farewell<|im_end|>"]);
        assert_eq!(trained(&renderer, &row(&[1.0, 0.0])), ["Farewell<|im_end|>"]);
        assert_eq!(
            Vec::from_iter(row(&[0.0, 2.0, 0.0, 3.0]).supervised.iter().map(|run| run.weight)),
            [2.0, 3.0]
        );
    }
}

#[test]
fn a_derived_mask_is_refused_where_history_is_rewritten() {
    let (renderer, mut sample) = (renderer(FORGETFUL), two_turns());
    sample.request.messages.splice(0..0, [user("One"), assistant("Two")]);
    let error = prefix_error(&renderer, &sample, LabelPolicy::Assistant);
    assert_eq!((error.kind, error.message), (PrefixErrorKind::HistoryRewritten, 3));
    assert!(error.shorter.starts_with("<think>Hm") && error.longer.starts_with("Hello"), "{error}");

    let text = renderer.render(&sample.request).unwrap().text;
    assert_eq!(renderer.history_rewrite(&sample.request, &text), Some(error));
}

#[test]
fn a_broken_prefix_says_how_and_where() {
    let chat = sample([user("Hi"), assistant("the end")]);
    let broken = |template: &str| {
        let error = prefix_error(&renderer(template), &chat, LabelPolicy::PerTurn);
        (error.kind, error.message, error.shorter, error.longer)
    };
    assert_eq!(
        broken("{% for m in messages %}{{ m.content }}{{ '!' if loop.last else '.' }}{% endfor %}"),
        (PrefixErrorKind::HistoryRewritten, 0, "!".into(), ".the end!".into())
    );
    assert_eq!(
        broken("{% for m in messages %}{{ m.content }}.{% endfor %}{{ 'Go' if add_generation_prompt }}"),
        (PrefixErrorKind::PromptMismatch, 1, "Go".into(), "the end.".into())
    );
    assert_eq!(
        broken("{% for m in messages %}{{ m.content }} {% endfor %}"),
        (PrefixErrorKind::BoundaryMerge, 1, " ".into(), " the".into())
    );
}

#[test]
fn a_pair_of_completions_is_cut_at_the_shorter_common_prefix() {
    let renderer = renderer("{% for m in messages %}{{ m.content }} {% endfor %}");
    let pair = Sample {
        rejected: Some(vec![user("Hi"), assistant("the")]),
        ..sample([user("Hi"), assistant("<think>")])
    };
    let row = renderer.rows(&pair, &policy(LabelPolicy::Completion)).unwrap().remove(0);
    assert_eq!(trained(&renderer, &row), [" <think> ", " the "]);
    let start = row.rejected_start.unwrap();
    assert_eq!(row.token_type_ids().unwrap()[start - 1..=start], [1, 2]);
    assert_eq!(row.position_ids()[start - 1..=start], [start as u32, 1]);
}

#[test]
fn each_side_of_a_pair_trains_only_its_last_turn() {
    let renderer = Renderer::new(tiny());
    let mut rejected = two_turns().request.messages;
    rejected[3] = assistant("No");
    let rows =
        renderer.rows(&Sample { rejected: Some(rejected), ..two_turns() }, &RowOptions::default()).unwrap();
    assert_eq!(trained(&renderer, &rows[0]), ["Farewell<|im_end|>\n", "No<|im_end|>\n"]);
}

#[test]
fn generation_mode_gives_a_prompt_and_trains_nothing() {
    let options = RowOptions { generation: true, ..RowOptions::default() };
    let rows = Renderer::new(tiny()).rows(&sample([user("Hi")]), &options).unwrap();
    assert_eq!(rows[0].text, "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n");
    assert!(rows[0].labels().iter().all(|label| *label == IGNORE_INDEX));
}

fn words() -> impl Strategy<Value = String> {
    let pieces =
        ["the", " ", "\n", "é", "海", "<", "<think>", "</think>", "<|im_end|>", "<|im_", "end|>", "12"];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..8).prop_map(|pieces| pieces.concat())
}

#[test]
fn sharing_prefixes_changes_no_id() {
    let renderers = [Renderer::new(tiny()), renderer(FORGETFUL)];
    let options = RowOptions { escape: Escape::Off, allow: Cause::ALLOWABLE.into(), ..RowOptions::default() };
    let turn = |[ask, thought, say]: &[String; 3]| [user(&**ask), thinker(thought, &format!("A{say}"))];
    proptest!(seeded(128), |(turns in prop::collection::vec(prop::array::uniform3(words()), 1..5))| {
        let sample = sample(turns.iter().flat_map(turn));
        for renderer in &renderers {
            let tokenizer = renderer.model().tokenizer().unwrap();
            let rows = renderer.rows(&sample, &options).unwrap();
            prop_assert_eq!(rows.len(), turns.len());
            for (number, row) in rows.iter().enumerate() {
                let mut prompt = Request::new(sample.request.messages[..=2 * number].iter().cloned());
                prompt.add_generation_prompt = true;
                let prompt = tokenizer.encode(&renderer.render(&prompt).unwrap().text).unwrap();
                prop_assert_eq!(&row.input_ids, &tokenizer.encode(&row.text).unwrap());
                prop_assert_eq!(row.supervised[0].tokens.start, prompt.len());
            }
        }
    });
}
