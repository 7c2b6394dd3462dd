# yaml-language-server: $schema=schema.json
# Text on which Python, Rust and tokenizers tend to part ways.
version: 1
cases:
  - name: scripts
    messages:
      - {role: user, content: "满潮是几点？ מתי הגאות?"}
      - {role: assistant, content: "दोपहर में, в полдень."}

  - name: emoji
    about: Each character takes several tokens, so a span's edge can fall inside one.
    messages:
      - {role: user, content: "⛵\uFE0F?"}
      - {role: assistant, content: "👩🏽\u200D✈\uFE0F🇮🇪"}

  - name: combining-marks
    about: A tokenizer that normalizes changes the length of this text.
    messages:
      - {role: user, content: "Cafe\u0301 or café? ﬁve Å"}
      - {role: assistant, content: "\u0301İstanbul, Straße"}

  - name: python-white-space
    about: Python strips U+001C to U+001F, and Rust does not. Neither strips U+200B or U+FEFF.
    messages:
      - {role: system, content: "\u00A0\u3000Be brief.\u2028\u0085"}
      - {role: user, content: "\u200BHigh tide?\uFEFF"}
      - {role: assistant, content: "\x1C At noon.\x1F"}

  - name: line-endings
    messages:
      - {role: user, content: "One\r\ntwo\rthree\r\n"}
      - {role: assistant, content: "Four\r\n\r\nfive\r"}

  - name: control-characters
    messages:
      - {role: user, content: "Bell\a null\0 delete\x7F"}
      - {role: assistant, content: "\e[31mRed\e[0m"}

  - name: in-arguments
    about: JSON and Python's repr each escape a different set of these.
    messages:
      - {role: user, content: Log it.}
      - role: assistant
        content: ""
        tool_calls:
          - id: call00001
            type: function
            function:
              name: log
              arguments: {港: é⛵😀, marks: ["\x01\x7F\u00A0\u00AD\u2028\uE000"]}
