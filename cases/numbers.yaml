# yaml-language-server: $schema=schema.json
# Numbers must come out as Python writes them, and be split into tokens as Transformers splits them.
version: 1
anchors:
  - &request {role: user, content: Log it.}

cases:
  - name: floats
    about: Python turns to an exponent below 1e-4 and from 1e16, and gives it two digits.
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls:
          - id: call00001
            type: function
            function:
              name: log
              arguments:
                whole: 2.0
                tiny: 1.0e-7
                edges: [0.0001, 0.00001, 1.0e+15, 1.0e+16, -0.0, 0.30000000000000004]

  - name: integers
    about: Past 53 bits a float loses digits, and past 64 so do most JSON parsers.
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls:
          - id: call00001
            type: function
            function:
              name: log
              arguments:
                zero: 0
                odd: 9007199254740993
                edges: [-9223372036854775808, 18446744073709551615]

  - name: digits-in-text
    about: Transformers replaces the digit splitter of some tokenizers, which shows after spaces.
    messages:
      - {role: user, content: "Add  1234567 and\n  3.50, x²."}
      - {role: assistant, content: "1,234,570.5"}
