# yaml-language-server: $schema=schema.json
# Documents for retrieval. Most templates ignore them, and must do so quietly.
version: 1
cases:
  - name: grounded-answer
    documents:
      - {doc_id: 1, title: Tides, text: High water is at noon.}
      - {doc_id: 2, title: Fees, text: A berth costs €30.}
    messages:
      - {role: user, content: "When is high tide?"}
      - {role: assistant, content: At noon.}

  - name: with-system
    documents:
      - {title: Tides, text: High water is at noon.}
    messages:
      - {role: system, content: Cite your source.}
      - {role: user, content: "When is high tide?"}
    add_generation_prompt: true

  - name: none-found
    documents: []
    messages:
      - {role: user, content: "When is high tide?"}
    add_generation_prompt: true
