# yaml-language-server: $schema=../schema.json
# Tools that stay out of the prompt until a search result refers to them.
version: 1
models: ["glm5*", "lfm3*", "muse_spark*"]
toggles:
  add_generation_prompt: [true]

anchors:
  - &tide {type: function, function: {name: tide, description: Next tide., defer_loading: true}}
  - &search {name: search, description: Finds tools., strict: true}
  - &question {role: user, content: "High tide?"}
  - &searches
    role: assistant
    content: ""
    tool_calls: [{id: call00001, type: function, function: {name: search, arguments: {}}}]
  - &to-tide {type: tool_reference, name: tide}
  - &to-search {type: tool_reference, name: search}

cases:
  - name: all-deferred
    tools: [*tide]
    messages: [*question]
    toggles:
      deferred_render_mode: [unset, tool_name_only]

  - name: references
    tools: [*tide, *search]
    messages:
      - *question
      - *searches
      - {role: tool, tool_call_id: call00001, content: [*to-tide, *to-search]}

  - name: reference-to-nothing
    tools: [*search]
    messages:
      - *question
      - *searches
      - {role: tool, tool_call_id: call00001, content: [*to-tide]}

  - name: references-in-outputs
    models: ["glm5*"]
    tools: [*tide, *search]
    messages:
      - *question
      - *searches
      - {role: tool, content: [{id: call00001, output: [*to-tide]}]}
      - *searches
      - {role: tool, content: [{output: [*to-tide]}]}

  - name: definitions-in-results
    models: ["lfm3*"]
    messages:
      - *question
      - *searches
      - role: tool
        content:
          - {result: {tools: tide}}
          - {result: {tools: *tide}}
          - {result: {tools: [*tide, *search]}}

  - name: additional-tools
    models: ["lfm3*"]
    messages:
      - *question
      - *searches
      - {role: tool, additional_tools: [*tide, *search]}
      - {role: tool, additional_tools: *tide}
      - {role: tool, additional_tools: true, content: tide}
      - {role: tool, additional_tools: true, content: <additional_tools>tide</additional_tools>}
      - {role: tool, additional_tools: true, content: <tool_response>tide</tool_response>}
      - {role: tool, additional_tools: true}

  - name: namespaces
    models: ["muse_spark*"]
    tools:
      - {type: namespace, name: port, description: Harbour., tools: [*tide, *search]}
      - type: namespace
        name: sea
        description: Offshore.
        defer_loading: true
        tools: [*tide, {name: wind, defer_loading: false}]
      - {type: namespace, name: sky, defer_loading: true}
    messages: [*question]
    toggles:
      deferred_render_mode: [unset, tool_name_only]
