# yaml-language-server: $schema=../schema.json
# What only the Muse templates read.
version: 1
models: ["muse*"]

anchors:
  - &question {role: user, content: "High tide?"}

cases:
  - name: dates-and-strength
    messages: [*question]
    chat_template_kwargs: {knowledge_cutoff: "2025-06-01", reasoning_strength: low}
    toggles:
      current_date: ["2026-02-03", ""]

  - name: effort-in-system-message
    messages: [{role: system, content: "Reasoning effort: low"}, *question]

  - name: recipients
    messages:
      - *question
      - {role: assistant, recipient: commentary, content: Looking.}
      - {role: assistant, recipient: tide, content: Cork}
      - {role: assistant, recipient: pilot, end_turn: true, content: At noon.}

  - name: timestamps
    messages:
      - {role: user, content: "High tide?", render_timestamp: true, timestamp: "Wed 05:06"}
      - {role: user, content: "Hello?", render_timestamp: true, timestamp: 1772600767}

  - name: tools-share-a-namespace
    tools:
      - {name: port.tide, description: Next tide., parameters: {}}
      - {name: port.fees, description: Berth fees., parameters: {}}
    messages: [*question]
    chat_template_kwargs:
      tool_namespace_descriptions: {port: Harbour.}

  - name: response-format-without-schema
    messages: [*question]
    chat_template_kwargs:
      response_format: {type: json_object}
