# yaml-language-server: $schema=schema.json
# System and developer messages, which templates move, merge, replace with a default or refuse.
version: 1
anchors:
  - &system {role: system, content: You are a harbour pilot.}
  - &question {role: user, content: "When is high tide?"}
  - &answer {role: assistant, content: At noon.}

cases:
  - name: question
    messages: [*system, *question]
    toggles:
      add_generation_prompt: [false, true]
      enable_thinking: [unset, true, false]

  - name: two-rounds
    about: Some templates carry the system message along to the last user turn.
    messages:
      - *system
      - *question
      - *answer
      - {role: user, content: "And low tide?"}
      - {role: assistant, content: At six.}
    toggles:
      enable_thinking: [unset, true, false]

  - name: alone
    messages: [*system]
    toggles:
      add_generation_prompt: [false, true]

  - name: empty
    about: An empty system message may or may not bring back the default one.
    messages:
      - {role: system, content: ""}
      - *question
      - *answer

  - name: padded
    messages:
      - {role: system, content: "\n Be brief. \n"}
      - *question
      - *answer

  - name: twice
    messages:
      - *system
      - {role: system, content: Be brief.}
      - *question
      - *answer

  - name: mid-conversation
    messages:
      - *question
      - *answer
      - {role: system, content: Use the 24-hour clock.}
      - {role: user, content: "And low tide?"}
      - {role: assistant, content: "At 18:00."}

  - name: last
    messages: [*question, *system]
    add_generation_prompt: true

  - name: developer
    messages:
      - {role: developer, content: Be brief.}
      - *question
      - *answer

  - name: developer-after-system
    messages:
      - *system
      - {role: developer, content: Be brief.}
      - *question
    add_generation_prompt: true
