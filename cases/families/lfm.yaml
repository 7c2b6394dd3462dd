# yaml-language-server: $schema=../schema.json
# What only the LFM templates read.
version: 1
models: ["lfm*"]

anchors:
  - &question {role: user, content: "High tide?"}
  - &call {id: call00001, type: function, function: {name: tide, arguments: {}}}

cases:
  - name: keep-past-thinking
    messages:
      - *question
      - {role: assistant, content: <think>See the table.</think>At noon.}
      - {role: user, content: Thanks.}
      - {role: assistant, content: Safe trip!}
    toggles:
      keep_past_thinking: [true, false]

  - name: continued-with-call
    about: These templates look for Transformers' own marker, to keep the call inside the text.
    messages: [*question, {role: assistant, content: Looking., tool_calls: [*call]}]
    continue_final_message: true

  - name: one-result-in-several-messages
    messages:
      - *question
      - {role: assistant, content: "", tool_calls: [*call]}
      - {role: tool, tool_call_id: call00001, content: {type: video}}
      - {role: tool, tool_call_id: call00001, content: noon}

  - name: result-already-wrapped
    messages:
      - *question
      - {role: assistant, content: "", tool_calls: [*call]}
      - {role: tool, content: <tool_response>noon</tool_response>}

  - name: media-without-list
    messages:
      - {role: user, content: {type: image}}
      - {role: user, content: {type: video}}
