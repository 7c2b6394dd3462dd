# yaml-language-server: $schema=schema.json
# `continue_final_message` cuts the text where the last message ends, for the model to go on.
version: 1
anchors:
  - &question {role: user, content: "When is high tide?"}

cases:
  - name: prefill
    messages: [*question, {role: assistant, content: High tide is at}]
    continue_final_message: true
    toggles:
      enable_thinking: [unset, true, false]

  - name: trailing-space
    about: The space survives only if the template does not trim.
    messages: [*question, {role: assistant, content: "It is at "}]
    continue_final_message: true

  - name: empty
    messages: [*question, {role: assistant, content: ""}]
    continue_final_message: true

  - name: text-also-in-terminator
    about: A search from the right for the text would land inside the end-of-turn token.
    messages: [*question, {role: assistant, content: end}]
    continue_final_message: true

  - name: after-reasoning
    messages: [*question, {role: assistant, reasoning_content: Check the table., content: At}]
    continue_final_message: true

  - name: inside-reasoning
    messages: [*question, {role: assistant, reasoning_content: The table says, content: ""}]
    continue_final_message: reasoning_content

  - name: last-text-part
    messages:
      - {role: user, content: [{type: text, text: "When is high tide?"}]}
      - {role: assistant, content: [{type: text, text: "It is "}, {type: text, text: at}]}
    continue_final_message: true

  - name: user-turn
    messages: [{role: user, content: When is}]
    continue_final_message: true

  - name: with-generation-prompt
    about: The two contradict each other, and Transformers refuses.
    messages: [*question, {role: assistant, content: At}]
    continue_final_message: true
    add_generation_prompt: true
