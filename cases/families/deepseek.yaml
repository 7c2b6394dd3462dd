# yaml-language-server: $schema=../schema.json
# What only DeepSeek's templates read.
version: 1
models: ["deepseekv4*"]

anchors:
  - &question {role: user, content: "High tide?"}
  - &answer {role: assistant, reasoning_content: See the table., content: At noon.}
  - &image-token <｜deepseek_image｜>

cases:
  - name: prefix
    models: ["deepseekv3*"]
    messages: [*question, {role: assistant, content: At, prefix: true}]
    toggles:
      add_generation_prompt: [false, true]
      thinking: [unset, true]

  - name: thinking-mode
    messages: [*question, *answer, *question]
    add_generation_prompt: true
    toggles:
      thinking_mode: [chat, thinking, dreaming]
      drop_thinking: [unset, false]

  - name: effort-as-a-number
    messages: [*question]
    toggles:
      reasoning_effort: [40, 101]

  - name: tasks
    messages:
      - {role: user, content: Moor the boat., task: action}
      - {role: assistant, content: Done., wo_eos: true}
      - {role: latest_reminder, content: It is noon.}
      - {role: user, content: Name this chat., task: title}
    toggles:
      thinking_mode: [chat, thinking]

  - name: unknown-task
    messages: [{role: user, content: Sing., task: shanty}]

  - name: settings-in-system-message
    tools: [{name: horn}]
    messages:
      - {role: system, content: Be brief., tools: [{name: tide}], response_format: {type: boolean}}
      - *question

  - name: namespaces
    tools:
      - {name: "port::fees"}
      - {name: "port::tide", namespace: port}
      - {function: {name: wind, namespace: {name: sea, description: Offshore.}}}
    messages: [*question]

  - name: namespaces-conflict
    tools: [{name: "port::tide", namespace: sea}]
    messages: [*question]

  - name: namespace-nested-in-name
    tools: [{name: "port::east::tide"}]
    messages: [*question]

  - name: namespace-nested
    tools: [{name: tide, namespace: "port::east"}]
    messages: [*question]

  - name: result-blocks
    messages:
      - role: user
        content:
          - {type: text, text: Here are both.}
          - {type: tool_result, content: [{type: text, text: noon}, {type: image}, {type: chart}]}
          - {type: tool_result, content: dusk}

  - name: content-blocks
    messages:
      - {role: user, content_blocks: [{type: text, text: "High tide?"}]}
      - {role: tool, content_blocks: [{type: text, text: noon}]}

  - name: image-token-in-text
    messages: [{role: user, content: *image-token}]

  - name: image-token-in-part
    messages: [{role: user, content: [{type: text, text: *image-token}]}]

  - name: image-token-in-system-part
    messages: [{role: system, content: [{type: text, text: *image-token}]}]

  - name: image-token-in-reasoning
    messages: [*question, {role: assistant, reasoning_content: *image-token, content: At noon.}]
