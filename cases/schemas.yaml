# yaml-language-server: $schema=schema.json
# Tool definitions. Most templates dump them as JSON; some walk the schema and rewrite it.
version: 1
toggles:
  add_generation_prompt: [true]

anchors:
  - &request [{role: user, content: Book a berth.}]

cases:
  - name: scalars
    messages: *request
    tools:
      - type: function
        function:
          name: book
          description: Books <1 berth> at Ana's café.
          parameters:
            type: object
            properties:
              side: {type: string, enum: [port, starboard], default: port}
              nights: {type: integer, minimum: 1, description: How long.}
              draught: {type: number, nullable: true}
              power: {type: boolean, default: false}
            required: [side, nights]

  - name: nested
    messages: *request
    tools:
      - type: function
        function:
          name: book
          description: Books a berth.
          parameters:
            type: object
            properties:
              boat: {type: object, properties: {name: {type: string}}, required: [name]}
              crew: {type: array, items: {type: string}}
              note: {type: [string, "null"]}
              when: {anyOf: [{type: string}, {type: integer}]}

  - name: sparse
    about: One tool has no parameters, and the other has nothing but a name.
    messages: *request
    tools:
      - type: function
        function: {name: horn, description: Sounds it., parameters: {type: object, properties: {}}}
      - type: function
        function: {name: bell}

  - name: without-wrapper
    messages: *request
    tools:
      - name: book
        description: Books a berth.
        parameters: {type: object, properties: {port: {type: string}}}
