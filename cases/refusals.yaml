# yaml-language-server: $schema=schema.json
# Conversations that many templates refuse. An engine must fail where Transformers fails, with the
# template's own message, and must render what a lenient template lets through.
version: 1
anchors:
  - &question {role: user, content: "When is high tide?"}
  - &answer {role: assistant, content: At noon.}

cases:
  - name: user-twice
    messages: [*question, {role: user, content: "Hello?"}, *answer]

  - name: assistant-twice
    messages: [*question, *answer, {role: assistant, content: Or so.}]

  - name: assistant-first
    messages: [{role: assistant, content: Ahoy!}, *question, *answer]

  - name: assistant-alone
    messages: [*answer]

  - name: unknown-role
    messages: [*question, {role: narrator, content: Gulls cry.}, *answer]

  - name: no-role
    messages: [{content: "When is high tide?"}]
    add_generation_prompt: true

  - name: no-content
    messages: [{role: user}, {role: assistant}]

  - name: number-as-content
    messages: [{role: user, content: 42}, {role: assistant, content: 7}]

  - name: result-without-call
    messages: [*question, {role: tool, content: noon}, *answer]

  - name: result-first
    messages: [{role: tool, content: noon}, *question]
    add_generation_prompt: true

  - name: image-in-system
    messages:
      - {role: system, content: [{type: image}]}
      - *question
    add_generation_prompt: true

  - name: video-in-system
    messages:
      - {role: system, content: [{type: video}]}
      - *question
    add_generation_prompt: true

  - name: system-without-content
    messages: [{role: system}, *question]
    add_generation_prompt: true

  - name: result-after-system
    messages: [{role: system, content: Be brief.}, {role: tool, content: noon}]
    add_generation_prompt: true

  - name: call-without-name
    messages:
      - *question
      - {role: assistant, content: "", tool_calls: [{id: call00001, type: function, function: {arguments: {}}}]}
