# yaml-language-server: $schema=../schema.json
# What only GLM's templates read.
version: 1
models: ["glm*"]

anchors:
  - &question {role: user, content: "High tide?"}
  - &brest {id: call00001, type: function, function: {name: tide, arguments: {port: Brest}}}
  - &cork {id: call00002, type: function, function: {name: tide, arguments: {port: Cork}}}
  - &calls {role: assistant, content: "", tool_calls: [*brest, *cork]}
  - &noon {id: call00001, output: noon}
  - &dusk {id: call00002, output: dusk}

cases:
  - name: clear-thinking
    messages:
      - *question
      - {role: assistant, reasoning_content: See the table., content: At noon.}
      - {role: user, content: Thanks.}
    add_generation_prompt: true
    toggles:
      clear_thinking: [true, false]

  - name: outputs-out-of-order
    about: One tool message holds several results, which are sorted into the order of the calls.
    messages: [*question, *calls, {role: tool, content: [*dusk, *noon]}]

  - name: outputs-repeated
    messages: [*question, *calls, {role: tool, content: [*noon, *noon, *dusk]}]

  - name: outputs-without-ids
    messages: [*question, *calls, {role: tool, content: [{output: noon}, {output: dusk}]}]

  - name: output-for-another-call
    messages: [*question, *calls, {role: tool, content: [{id: call00003, output: dawn}]}]

  - name: outputs-without-call
    messages: [*question, {role: tool, content: [*noon]}]

  - name: calls-share-an-id
    messages:
      - *question
      - {role: assistant, content: "", tool_calls: [*brest, *brest]}
      - {role: tool, tool_call_id: call00001, content: noon}

  - name: one-call-has-no-id
    messages:
      - *question
      - {role: assistant, content: "", tool_calls: [*brest, {name: tide, arguments: {}}]}
      - {role: tool, tool_call_id: call00001, content: noon}
