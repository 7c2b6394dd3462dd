# yaml-language-server: $schema=../schema.json
# What only Llama 3's templates read.
version: 1
models: ["llama3_1*", "llama3_2*"]

anchors:
  - &question {role: user, content: "High tide?"}
  - &tide {type: function, function: {name: tide, description: Next tide.}}

cases:
  - name: custom-tools
    messages: [*question]
    chat_template_kwargs: {custom_tools: [*tide], date_string: 3 Feb 2026}
    toggles:
      tools_in_user_message: [true, false]

  - name: tools-without-question
    tools: [*tide]
    messages: [{role: system, content: Be brief.}]

  - name: builtin-tools
    messages:
      - *question
      - role: assistant
        tool_calls: [{function: {name: brave_search, arguments: {query: tide, region: ie}}}]
      - {role: ipython, content: noon}
      - {role: assistant, content: At noon.}
    chat_template_kwargs:
      builtin_tools: [brave_search, code_interpreter]

  - name: unknown-role-with-call
    messages: [*question, {role: pilot, tool_calls: [{function: {name: tide, arguments: {}}}]}]
