# yaml-language-server: $schema=../schema.json
# What only the gpt-oss templates read.
version: 1
models: ["gptoss*"]

anchors:
  - &question {role: user, content: "High tide?"}

cases:
  - name: builtin-tools
    messages: [*question]
    chat_template_kwargs: {model_identity: You are a harbour pilot., builtin_tools: [browser, python, abacus]}

  - name: browser-only
    messages: [*question]
    chat_template_kwargs: {builtin_tools: [browser]}

  - name: python-beside-functions
    tools: [{type: function, function: {name: tide, description: Next tide.}}]
    messages: [*question]
    chat_template_kwargs: {builtin_tools: [python]}

  - name: content-type
    messages:
      - *question
      - {role: assistant, tool_calls: [{name: python, content_type: code, arguments: tide()}]}

  - name: channel-in-content
    messages: [*question, {role: assistant, content: <|channel|>final<|message|>At noon.}]

  - name: channel-in-thinking
    messages: [*question, {role: assistant, thinking: <|channel|>analysis<|message|>Hm., content: At noon.}]
