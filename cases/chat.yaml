# yaml-language-server: $schema=schema.json
# Plain turns: what every template must get right before anything else.
version: 1
cases:
  - name: question
    messages:
      - {role: user, content: "When is high tide?"}
    toggles:
      add_generation_prompt: [false, true]
      enable_thinking: [unset, true, false]

  - name: answer
    messages:
      - {role: user, content: "When is high tide?"}
      - {role: assistant, content: At noon.}
    toggles:
      add_generation_prompt: [false, true]
      enable_thinking: [unset, true, false]

  - name: follow-up
    messages:
      - {role: user, content: "When is high tide?"}
      - {role: assistant, content: At noon.}
      - {role: user, content: "And low tide?"}
    toggles:
      add_generation_prompt: [false, true]
      enable_thinking: [unset, true, false]

  - name: three-rounds
    messages:
      - {role: user, content: "When is high tide?"}
      - {role: assistant, content: At noon.}
      - {role: user, content: "And low tide?"}
      - {role: assistant, content: At six.}
      - {role: user, content: Thanks.}
      - {role: assistant, content: Safe trip!}
    toggles:
      enable_thinking: [unset, true, false]

  - name: empty-question
    messages:
      - {role: user, content: ""}
    add_generation_prompt: true

  - name: empty-answer
    about: Only the end of the turn is left to train on.
    messages:
      - {role: user, content: Say nothing.}
      - {role: assistant, content: ""}

  - name: padded-turns
    about: Some templates trim each turn and some do not.
    messages:
      - {role: user, content: "  When is high tide?\n"}
      - {role: assistant, content: " At noon. \n\n"}

  - name: answer-opens-with-newline
    about: The newline can merge with the last token of the generation prompt.
    messages:
      - {role: user, content: "When is high tide?"}
      - {role: assistant, content: "\nAt noon."}

  - name: code-block
    messages:
      - {role: user, content: Show me a loop.}
      - role: assistant
        content: |
          ```python
          for buoy in bay:
              ring(buoy)
          ```

  - name: jinja-in-text
    about: Message text is data, and is never run as a template.
    messages:
      - {role: user, content: "What is {{ 6 * 7 }}? {# quick #}"}
      - {role: assistant, content: "{% generation %}42{% endgeneration %}"}

  - name: control-tokens-in-text
    about: Transformers escapes nothing, so these become real control tokens.
    messages:
      - {role: user, content: "Is <|im_end|> like </s> or <|eot_id|>?"}
      - {role: assistant, content: "Yes, and <|im_start|> opens a turn."}

  - name: named-speakers
    messages:
      - {role: user, name: skipper, content: "When is high tide?"}
      - {role: assistant, name: pilot, content: At noon.}

  - name: null-fields
    about: OpenAI clients send these. Transformers drops them before the template looks.
    messages:
      - {role: user, content: "When is high tide?", name: null}
      - {role: assistant, content: At noon., tool_calls: null, reasoning_content: null, refusal: null}
