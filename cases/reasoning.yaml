# yaml-language-server: $schema=schema.json
# Reasoning, in each form that it arrives in. Templates that drop it from earlier turns rewrite
# history, so this is where prompts stop being prefixes.
version: 1
toggles:
  enable_thinking: [unset, true, false]

anchors:
  - &question {role: user, content: "Can we sail at two?"}
  - &reasoned {role: assistant, reasoning_content: The tide turns at noon., content: "Yes."}
  - &inline {role: assistant, content: "<think>\nThe tide turns at noon.\n</think>\n\nYes."}
  - &follow-up {role: user, content: "And at six?"}

cases:
  - name: last-turn
    messages: [*question, *reasoned]

  - name: earlier-turn
    messages: [*question, *reasoned, *follow-up]
    add_generation_prompt: true

  - name: every-turn
    messages:
      - *question
      - *reasoned
      - *follow-up
      - {role: assistant, reasoning_content: Six is low water., content: "No."}

  - name: inline-last-turn
    messages: [*question, *inline]

  - name: inline-earlier-turn
    messages:
      - *question
      - *inline
      - *follow-up
      - {role: assistant, content: "No."}

  - name: inline-without-opening-tag
    about: What a model writes when its prompt has already opened the block.
    messages:
      - *question
      - {role: assistant, content: "The tide turns at noon.\n</think>\nYes."}

  - name: inline-never-closed
    messages:
      - *question
      - {role: assistant, content: "<think>\nThe tide turns"}
    toggles: {}

  - name: inline-twice
    messages:
      - *question
      - {role: assistant, content: "<think>Tide?</think>Wait.<think>Noon.</think>Yes."}
    toggles: {}

  - name: field-and-inline
    messages:
      - *question
      - {role: assistant, reasoning_content: From the field., content: "<think>Inline.</think>Yes."}
    toggles: {}

  - name: field-called-thinking
    about: Transformers copies it to the names that other templates read.
    messages:
      - *question
      - {role: assistant, thinking: The tide turns at noon., content: "Yes."}
    toggles: {}

  - name: field-called-reasoning
    messages:
      - *question
      - {role: assistant, reasoning: The tide turns at noon., content: "Yes."}
    toggles: {}

  - name: empty
    messages:
      - *question
      - {role: assistant, reasoning_content: "", content: "Yes."}

  - name: padded
    messages:
      - *question
      - {role: assistant, reasoning_content: "\n\n The tide turns. \n", content: "\n\nYes."}
    toggles: {}

  - name: without-answer
    messages:
      - *question
      - {role: assistant, reasoning_content: The tide turns at noon., content: ""}
    toggles: {}

  - name: switch-in-text
    about: Some models take their thinking mode from a word in the conversation.
    messages:
      - {role: system, content: Be brief. /no_think}
      - {role: user, content: "Can we sail at two? /nothink"}
      - {role: assistant, content: "Yes."}

  - name: beside-parts
    messages:
      - *question
      - {role: assistant, reasoning_content: The tide turns at noon., content: [{type: text, text: "Yes."}]}
    toggles: {}

  - name: as-a-part
    messages:
      - *question
      - role: assistant
        content: [{type: thinking, thinking: The tide turns at noon.}, {type: text, text: "Yes."}]
    toggles: {}
