# yaml-language-server: $schema=schema.json
# Small inputs of the kinds that have broken other engines. Each case brings its own template, so one
# model is enough.
version: 1
models: [smollm2]

cases:
  - name: tojson-keeps-key-order-and-markup
    chat_template: "{% for t in tools %}{{ t.function | tojson }}{% endfor %}"
    messages:
      - {role: user, content: "Is the kiln warm?"}
    tools:
      - type: function
        function:
          name: fire_kiln
          description: "Potter's rule: cone <6 & ramp >2, 陶器"
          parameters: {type: object, properties: {zone: {type: string}, cone: {type: integer}}}

  - name: tojson-takes-dumps-keywords
    chat_template: "{% set a = messages[1].tool_calls[0].function.arguments %}{{ a | tojson(separators=(';', '='), sort_keys=true) }}|{{ a | tojson(ensure_ascii=false) }}"
    messages:
      - {role: user, content: "Is the kiln warm?"}
      - role: assistant
        content: ""
        tool_calls:
          - type: function
            function:
              name: fire_kiln
              arguments: {zone: "crème", cone: 6, Ramp: [1, 2]}

  - name: tojson-indent-with-empty-containers
    chat_template: "{% set a = messages[1].tool_calls[0].function.arguments %}{{ a | tojson(indent=3) }}"
    messages:
      - {role: user, content: "Is the kiln warm?"}
      - role: assistant
        content: ""
        tool_calls:
          - type: function
            function:
              name: fire_kiln
              arguments: {shelves: [], extras: {}, ramp: [1.0, 1.0e-05, 1.0e+16, {hold: null}]}

  - name: none-and-booleans-print-python-style
    chat_template: "{% set a = messages[1].tool_calls[0].function.arguments %}{% for k in a %}{{ k }}={{ a[k] }}/{{ a[k] | string }}/{{ '' ~ a[k] }};{% endfor %}"
    messages:
      - {role: user, content: "Is the kiln warm?"}
      - role: assistant
        content: ""
        tool_calls:
          - type: function
            function:
              name: fire_kiln
              arguments: {vent: true, lid: false, note: null, mixed: [true, null, "it's", {k: v}]}

  - name: loop-assignment-resets-each-iteration
    chat_template: "{% for m in messages %}{% if m.name %}{% set speaker = m.name %}{% endif %}{{ speaker | default('anon') }}:{{ m.content }};{% endfor %}"
    messages:
      - {role: user, content: Load it., name: studio}
      - {role: assistant, content: Loaded.}
      - {role: user, content: Fire it.}

  - name: integer-after-dot-mid-chain
    chat_template: "{{ messages.0.content.1.text }}/{{ messages.0.role }}"
    messages:
      - {role: user, content: [{type: text, text: bisque}, {type: text, text: glaze}]}

  - name: unknown-filter-fails-when-reached
    chat_template: "{% for m in messages %}{{ m.role }};{% if m.tool_calls %}{{ (m.tool_calls[0].function.arguments | fromjson).cone }}{% endif %}{% endfor %}"
    messages:
      - {role: user, content: "Is the kiln warm?"}
      - role: assistant
        content: ""
        tool_calls:
          - type: function
            function:
              name: fire_kiln
              arguments: '{"cone": 6}'

  - name: unknown-filter-is-harmless-in-untaken-branch
    chat_template: "{% for m in messages %}{{ m.role }};{% if m.tool_calls %}{{ (m.tool_calls[0].function.arguments | fromjson).cone }}{% endif %}{% endfor %}"
    messages:
      - {role: user, content: "Is the kiln warm?"}

  - name: empty-tool-list-is-not-none
    chat_template: "{{ 'nothing passed' if tools is none else 'passed ' ~ tools | length }}"
    messages:
      - {role: user, content: "Is the kiln warm?"}
    tools: []

  - name: undefined-acts-as-empty-sequence
    chat_template: "{{ extras | length }}|{{ extras is iterable }}|{{ extras is sequence }}|{{ extras | join('+') }}|{{ extras | list }}|{% for e in extras %}x{% else %}empty{% endfor %}"
    messages:
      - {role: user, content: "Is the kiln warm?"}

  - name: python-string-methods
    chat_template: "{% set s = messages[0].content %}{{ s.startswith(('**', '##')) }}|{{ s.endswith('#') }}|{{ s.lstrip('# ') }}|{{ s.rstrip('#') }}|{{ s.replace('o', '0', 1) }}|{{ s.split('::', 1)[-1].strip() }}|{{ s.split() | length }}"
    messages:
      - {role: user, content: "## cool  down:: slow :: low##"}

  - name: negative-step-slice-and-range
    chat_template: "{% for m in messages[::-1] %}{{ m.content }}{% endfor %}|{% for i in range(messages | length - 1, -1, -1) %}{{ i }}{% endfor %}|{{ messages[-1:0:-2] | map(attribute='content') | join }}"
    messages:
      - {role: user, content: a}
      - {role: assistant, content: b}
      - {role: user, content: c}
      - {role: assistant, content: d}

  - name: adjacent-string-literals-join
    chat_template: "{{ messages[0].content | replace('kiln', 'big '\n    \"gas\\t\"\n    'oven') }}"
    messages:
      - {role: user, content: "Is the kiln warm?"}

  - name: loop-break-and-continue
    chat_template: "{% for m in messages %}{% if m.role == 'assistant' %}{% continue %}{% endif %}{% if m.content == 'halt' %}{% break %}{% endif %}{{ m.content }};{% endfor %}"
    messages:
      - {role: user, content: one}
      - {role: assistant, content: skipped}
      - {role: user, content: two}
      - {role: user, content: halt}
      - {role: user, content: three}

  - name: trim-uses-python-whitespace-set
    chat_template: "{% for m in messages %}[{{ m.content | trim }}][{{ m.content.strip() }}]{% endfor %}"
    messages:
      - {role: user, content: "\u00A0\u3000wide\u2028\u0085"}
      - {role: assistant, content: "\u001C\u001Fseparators\u001E"}
      - {role: user, content: "\u200Bkept\uFEFF"}

  - name: join-takes-keyword-arguments
    chat_template: "{{ messages | join(d=' > ', attribute='role') }}"
    messages:
      - {role: user, content: a}
      - {role: assistant, content: b}

  - name: continue-final-message-keeps-space-when-template-adds-one
    chat_template: "{% for m in messages %}({{ m.role }}) {{ m.content | trim }} (done)\n{% endfor %}"
    messages:
      - {role: user, content: "Is the kiln warm?"}
      - {role: assistant, content: "It reads "}
    continue_final_message: true

  - name: continue-final-message-text-also-in-terminator
    chat_template: "{% for m in messages %}({{ m.role }}) {{ m.content }} (done)\n{% endfor %}"
    messages:
      - {role: user, content: "Is the kiln warm?"}
      - {role: assistant, content: do}
    continue_final_message: true

  - name: string-plus-missing-content-fails
    chat_template: "{% for m in messages %}{{ '> ' + m.content }}{% endfor %}"
    messages:
      - {role: user, content: "Is the kiln warm?"}
      - role: assistant
        tool_calls:
          - type: function
            function:
              name: fire_kiln
              arguments: {}

  - name: raise-exception-stops-the-render
    chat_template: "before{% if messages[0].role != 'user' %}{{ raise_exception('open with a user turn') }}{% endif %}"
    messages:
      - {role: assistant, content: Hello.}
