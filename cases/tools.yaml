# yaml-language-server: $schema=schema.json
# Tool calls and their results. Tool definitions make long prompts, so only the cases that are about
# them pass any. The ids have nine characters because Mistral's templates insist.
version: 1
anchors:
  - &tide
    type: function
    function:
      name: tide
      description: Next high tide.
      parameters:
        type: object
        properties:
          port: {type: string, description: Port name.}
        required: [port]
  - &question {role: user, content: "High tide in Brest?"}
  - &call-brest {id: call00001, type: function, function: {name: tide, arguments: {port: Brest}}}
  - &call-cork {id: call00002, type: function, function: {name: tide, arguments: {port: Cork}}}
  - &calls {role: assistant, content: "", tool_calls: [*call-brest]}
  - &calls-both {role: assistant, content: "", tool_calls: [*call-brest, *call-cork]}
  - &from-brest {role: tool, tool_call_id: call00001, name: tide, content: noon}
  - &from-cork {role: tool, tool_call_id: call00002, name: tide, content: dusk}
  - &answer {role: assistant, content: At noon.}

cases:
  - name: offered
    tools: [*tide]
    messages: [*question]
    add_generation_prompt: true
    toggles:
      enable_thinking: [unset, true, false]

  - name: offered-with-system
    tools: [*tide]
    messages:
      - {role: system, content: Be brief.}
      - *question
      - *calls

  - name: none-offered
    about: An empty list is not the same as no list.
    tools: []
    messages: [*question, *answer]

  - name: round-trip
    tools: [*tide]
    messages: [*question, *calls, *from-brest, *answer]

  - name: call
    messages: [*question, *calls]
    toggles:
      add_generation_prompt: [false, true]
      enable_thinking: [unset, true, false]

  - name: result
    messages: [*question, *calls, *from-brest]
    toggles:
      add_generation_prompt: [false, true]
      enable_thinking: [unset, true, false]

  - name: call-with-text
    messages:
      - *question
      - {role: assistant, content: Let me look., tool_calls: [*call-brest, *call-cork]}

  - name: call-with-null-content
    about: OpenAI's own form. The template finds no content at all.
    messages:
      - *question
      - {role: assistant, content: null, tool_calls: [*call-brest]}
      - *from-brest
      - *answer

  - name: parallel-calls
    messages: [*question, *calls-both, *from-brest, *from-cork, *answer]

  - name: results-out-of-order
    messages: [*question, *calls-both, *from-cork, *from-brest]
    add_generation_prompt: true

  - name: reasoning-between-calls
    about: Reasoning is usually kept until the next user turn.
    messages:
      - *question
      - {role: assistant, reasoning_content: Brest first., content: "", tool_calls: [*call-brest]}
      - *from-brest
      - {role: assistant, reasoning_content: Now Cork., content: "", tool_calls: [*call-cork]}
      - *from-cork
      - {role: assistant, reasoning_content: Both known., content: At noon.}
    toggles:
      enable_thinking: [unset, true, false]

  - name: chat-after-calls
    messages:
      - *question
      - {role: assistant, reasoning_content: Look it up., content: One moment., tool_calls: [*call-brest]}
      - *from-brest
      - *answer
      - {role: user, content: Thanks.}
      - {role: assistant, content: Safe trip!}

  - name: user-after-result
    messages:
      - *question
      - *calls
      - *from-brest
      - {role: user, content: Never mind.}
    add_generation_prompt: true

  - name: call-never-answered
    messages:
      - *question
      - *calls
      - {role: user, content: Never mind.}
      - {role: assistant, content: All right.}

  - name: no-calls
    messages:
      - *question
      - {role: assistant, content: At noon., tool_calls: []}

  - name: without-ids
    about: The form in Transformers' documentation.
    messages:
      - *question
      - role: assistant
        content: ""
        tool_calls: [{type: function, function: {name: tide, arguments: {port: Brest}}}]
      - {role: tool, content: noon}
      - *answer

  - name: call-without-wrapper
    messages:
      - *question
      - {role: assistant, content: "", tool_calls: [{name: tide, arguments: {port: Brest}}]}

  - name: result-is-an-object
    messages:
      - *question
      - *calls
      - {role: tool, tool_call_id: call00001, name: tide, content: {at: noon, metres: 6.5, spring: true}}
      - *answer

  - name: result-in-user-turn
    about: Qwen's templates do not count this as a new question.
    messages:
      - *question
      - {role: assistant, reasoning_content: Look it up., content: "", tool_calls: [*call-brest]}
      - {role: user, content: "<tool_response>\nnoon\n</tool_response>"}
      - *answer

  - name: offered-with-empty-system
    tools: [*tide]
    messages: [{role: system, content: ""}, *question]
    add_generation_prompt: true
    chat_template_kwargs: {enable_thinking: false}

  - name: reasoning-before-call
    messages:
      - *question
      - {role: assistant, reasoning_content: Look it up., content: "", tool_calls: [*call-brest]}

  - name: same-id-twice
    messages:
      - *question
      - {role: assistant, content: "", tool_calls: [*call-brest, *call-brest]}
      - *from-brest
      - *from-brest
    add_generation_prompt: true

  - name: result-for-another-call
    messages: [*question, *calls, {role: tool, tool_call_id: call00002, content: dusk}]
    add_generation_prompt: true

  - name: one-of-two-results
    messages: [*question, *calls-both, {role: tool, tool_call_id: call00002, content: dusk}]
    add_generation_prompt: true

  - name: result-is-a-number
    messages: [*question, *calls, {role: tool, tool_call_id: call00001, content: 12}]
    add_generation_prompt: true

  - name: result-is-empty
    messages: [*question, *calls-both, {role: tool, tool_call_id: call00001, content: ""}, {role: tool}]
    add_generation_prompt: true

  - name: system-after-result
    messages: [*question, *calls, *from-brest, {role: system, content: Be brief.}]
    add_generation_prompt: true
