# yaml-language-server: $schema=../schema.json
# Fields and kwargs of the model families that have too few for a file of their own.
version: 1
anchors:
  - &question {role: user, content: "High tide?"}
  - &answer {role: assistant, content: At noon.}
  - &call {type: function, function: {name: tide, arguments: {}}}
  - &tide {type: function, function: {name: tide, description: Next tide.}}
  - &qwen-vision ["qwen2_5_vl*", "qwen3_vl*", "qwen3_5*", "qwen3_6*", "qwen3_8*", "minicpmv*"]

cases:
  - name: granite-controls
    models: [granite-3.3]
    documents: [{doc_id: 1, text: High water is at noon.}]
    messages: [*question]
    add_generation_prompt: true
    chat_template_kwargs:
      controls: {citations: true, hallucinations: true, length: short}

  - name: granite-tools-and-documents
    models: [granite-3.3]
    tools: [*tide]
    documents: [{doc_id: 1, text: High water is at noon.}]
    messages: [*question, *answer]

  - name: inkling-effort-as-a-number
    models: ["inkling*"]
    messages: [*question]
    toggles:
      reasoning_effort: [0.5, 2]

  - name: inkling-part-without-text
    models: ["inkling*"]
    messages: [{role: user, content: [{type: input_text}]}]

  - name: laguna-raw-answers
    models: ["laguna*"]
    messages:
      - *question
      - {role: assistant, content: <think>Hm.</think>At noon.</assistant>}
      - *question
      - {role: assistant, content: </think>At noon.}
    chat_template_kwargs: {render_assistant_messages_raw: true}
    toggles:
      enable_thinking: [true, false]

  - name: minicpm-tools-placed-by-marker
    models: ["minicpm5*"]
    tools: [*tide]
    messages: [{role: system, content: Before <tool_def_sep> after.}, *question]

  - name: nemotron-effort
    models: ["nemotron*"]
    messages: [*question]
    add_generation_prompt: true
    chat_template_kwargs: {low_effort: true, medium_effort: true}

  - name: nemotron-history-thinking
    models: ["nemotron*"]
    messages:
      - *question
      - {role: assistant, content: <think>Never closed, tool_calls: [*call]}
      - {role: tool, content: noon}
      - {role: assistant, content: Never opened</think>At noon.}
      - {role: user, content: Thanks.}
    toggles:
      truncate_history_thinking: [true, false]

  - name: olmo-functions-as-text
    models: ["olmo3*"]
    messages:
      - {role: system, content: Be brief., functions: tide(port)}
      - {role: user, content: "High tide?", functions: horn()}
      - {role: assistant, function_calls: 'tide(port="Cork")'}
      - {role: environment, content: noon}
      - *answer

  - name: phi-tools-in-system-message
    models: ["phi4*"]
    messages: [{role: system, content: Be brief., tools: '[{"name": "tide"}]'}, *question, *answer]

  - name: qwen-numbered-media
    models: *qwen-vision
    messages:
      - {role: user, content: [{type: image}, {type: video}, {type: text, text: "Same ship?"}]}
      - {role: assistant, content: "", tool_calls: [*call]}
      - {role: tool, content: [{type: image}, {type: video}]}
    chat_template_kwargs: {add_vision_id: true}

  - name: qwen-tools-with-system-parts
    models: *qwen-vision
    tools: [*tide]
    messages: [{role: system, content: [{type: text, text: Be brief.}, {type: chart}]}, *question]

  - name: qwen-tools-at-medium-effort
    models: ["qwen3_8*"]
    tools: [*tide]
    messages: [{role: system, content: ""}, *question]
    chat_template_kwargs: {reasoning_effort: medium}
