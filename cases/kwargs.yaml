# yaml-language-server: $schema=schema.json
# Template variables that several model families share. Those of one family are in its own file.
version: 1
anchors:
  - &question {role: user, content: "Can we sail?"}
  - &reasoned-history
    - *question
    - {role: assistant, reasoning_content: Wind is low., content: "Yes."}
    - {role: user, content: "Now?"}
    - {role: assistant, reasoning_content: Tide is high., content: Now.}

cases:
  - name: reasoning-effort
    messages: [*question]
    add_generation_prompt: true
    toggles:
      reasoning_effort: [none, low, medium, high, utmost]

  - name: thinking
    about: The name that DeepSeek and Granite give to `enable_thinking`.
    messages: *reasoned-history
    toggles:
      add_generation_prompt: [false, true]
      thinking: [true, false]

  - name: preserve-thinking
    messages: *reasoned-history
    toggles:
      preserve_thinking: [true, false]

  - name: null-switch
    about: A null is defined, and is neither true nor false.
    messages: [*question]
    add_generation_prompt: true
    chat_template_kwargs: {enable_thinking: null}

  - name: special-tokens-overridden
    messages: [*question, {role: assistant, content: "Yes."}]
    chat_template_kwargs: {bos_token: "[begin]", eos_token: "[end]"}

  - name: new-year
    about: Templates that print today's date, or work out yesterday's.
    messages: [*question]
    add_generation_prompt: true
    now: "2028-01-01T00:00:00"

  - name: response-format
    messages: [*question]
    add_generation_prompt: true
    chat_template_kwargs:
      response_format: {type: json_schema, json_schema: {name: verdict, schema: {type: boolean}}}
