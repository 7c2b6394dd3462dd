# yaml-language-server: $schema=../schema.json
# What only Gemma's templates read.
version: 1
models: ["gemma4*", "diffusion_gemma*"]

anchors:
  - &question {role: user, content: "High tide?"}
  - &call {type: function, function: {name: tide, arguments: {port: Cork}}}

cases:
  - name: results-inside-the-answer
    messages:
      - *question
      - role: assistant
        tool_calls: [*call, *call]
        tool_responses:
          - {name: tide, response: {at: noon, metres: 6.5}}
          - {response: dusk}
    toggles:
      add_generation_prompt: [false, true]
      enable_thinking: [unset, true]

  - name: results-and-text-inside-the-answer
    messages:
      - *question
      - {role: assistant, content: At noon., tool_calls: [*call], tool_responses: [{name: tide, response: noon}]}

  - name: thought-channel-in-text
    messages:
      - *question
      - {role: assistant, content: "<|channel>thought\nSee the table.<channel|>At noon."}

  - name: number-as-system-message
    messages: [{role: system, content: 7}, *question]
