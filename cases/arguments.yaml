# yaml-language-server: $schema=schema.json
# The arguments of a tool call. Templates print them as JSON, as Python, as XML or in a syntax of
# their own, so each type of value takes another path.
version: 1
anchors:
  - &request {role: user, content: Book a berth.}

cases:
  - name: every-type
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls:
          - id: call00001
            type: function
            function:
              name: book
              arguments: {port: Cork, nights: 2, draught: 1.5, power: true, water: false, note: null}

  - name: nested
    about: The keys are out of alphabetical order, to show who sorts them.
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls:
          - id: call00001
            type: function
            function:
              name: book
              arguments:
                crew: [Ana, 2, true, null, {Role: cook}]
                boat: {name: Tern, Flags: [], extras: {}}

  - name: quotes-and-markup
    about: Jinja's own tojson would escape the markup. The one in Transformers does not.
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls:
          - id: call00001
            type: function
            function:
              name: book
              arguments:
                note: "<b>Ana's</b> \"Tern\" & C:\\log\n\tend"
                names: ["it's", 'a "b"', "'\""]

  - name: empty
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls: [{id: call00001, type: function, function: {name: book, arguments: {}}}]

  - name: absent
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls: [{id: call00001, type: function, function: {name: book}}]

  - name: json-string
    about: OpenAI's form. Templates pass it through, encode it twice or fail.
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls: [{id: call00001, type: function, function: {name: book, arguments: '{"port":"Cork"}'}}]

  - name: named-like-dict-methods
    about: In Jinja, `arguments.items` finds the method before the key.
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls:
          - id: call00001
            type: function
            function: {name: book, arguments: {items: [rope], keys: 2, get: fuel}}

  - name: json-strings-in-a-loop
    about: Some templates take no other form, so only this case shows how they go on.
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls:
          - {id: call00001, type: function, function: {name: book, arguments: "{}"}}
          - {id: call00002, type: function, function: {name: horn, arguments: ""}}
      - {role: tool, tool_call_id: call00001, content: done}
      - {role: tool, tool_call_id: call00002, content: toot}
      - {role: assistant, content: Booked.}

  - name: null-and-list
    messages:
      - *request
      - role: assistant
        content: ""
        tool_calls:
          - {id: call00001, type: function, function: {name: horn, arguments: null}}
          - {id: call00002, type: function, function: {name: book, arguments: [Cork]}}
