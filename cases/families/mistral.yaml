# yaml-language-server: $schema=../schema.json
# What only Mistral's templates read.
version: 1
models: ["mistral*"]

anchors:
  - &question {role: user, content: "High tide?"}
  - &thought {type: thinking, thinking: See the table.}

cases:
  - name: thought-left-open
    messages: [*question, {role: assistant, content: [{type: thinking, thinking: The table, closed: false}]}]

  - name: thought-given-twice
    messages: [*question, {role: assistant, reasoning_content: See the table., content: [*thought]}]

  - name: result-nested-in-content
    tools:
      - type: function
        function: {name: tide, description: Next tide., return: {type: string}}
    messages:
      - *question
      - role: assistant
        tool_calls: [{id: call00001, type: function, function: {name: tide, arguments: {}}}]
      - {role: tool, tool_call_id: call00001, content: {content: noon}}

  - name: response-as-any-json
    messages: [*question]
    chat_template_kwargs: {response_format: {type: json_object}}

  - name: response-as-text
    messages: [*question]
    chat_template_kwargs: {response_format: {type: text}}

  - name: response-schema-missing
    messages: [*question]
    chat_template_kwargs: {response_format: {type: json_schema}}

  - name: response-format-unknown
    messages: [*question]
    chat_template_kwargs: {response_format: {type: morse}}

  - name: day-after-leap-day
    messages: [*question]
    now: "2028-03-01T12:00:00"

  - name: day-after-february
    messages: [*question]
    now: "2027-03-01T12:00:00"
