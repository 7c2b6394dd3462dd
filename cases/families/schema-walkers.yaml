# yaml-language-server: $schema=../schema.json
# For the templates that walk a tool's schema and rewrite it in a syntax of their own.
version: 1
models: ["gemma4*", "diffusion_gemma*", "gptoss*", "qwen3_coder*", "nemotron*", "muse_spark*"]
toggles:
  add_generation_prompt: [true]

anchors:
  - &request [{role: user, content: Book a berth.}]

cases:
  - name: arrays
    messages: *request
    tools:
      - type: function
        function:
          name: book
          description: Books a berth.
          parameters:
            type: object
            properties:
              any: {type: array}
              any_or_none: {type: array, nullable: true}
              depths: {type: array, description: Metres., items: {type: number, minimum: 0}, nullable: true}
              nights: {type: array, items: {type: integer, default: null}}
              power: {type: array, items: {type: boolean}}
              mixed: {type: array, items: {type: [object, object]}}
              sizes: {type: array, items: {type: array, items: {type: integer}}}
              crew:
                type: array
                items:
                  type: object
                  properties: {name: {type: string}, age: {type: integer}}
                  required: [name, age]
              flags: {type: array, items: {properties: none, examples: [{code: B}]}}

  - name: objects
    messages: *request
    tools:
      - type: function
        function:
          name: book
          description: Books a berth.
          parameters:
            properties:
              free: {type: object}
              inline: {type: object, description: No properties key., name: {type: string}}
              boat:
                type: object
                description: The boat.
                nullable: true
                properties: {name: {type: string, nullable: true}, flag: {type: string}, hull: {}}
                required: [name, flag]

  - name: choices
    messages: *request
    tools:
      - type: function
        function:
          name: book
          description: Books a berth.
          parameters:
            type: object
            additionalProperties: false
            properties:
              side: {type: string, description: Which side., enum: [port, starboard]}
              pontoon: {type: integer, enum: [1, 2]}
              pair: {type: string, enum: [{code: B}]}
              note: {type: [string]}
              when:
                oneOf: [{type: string, description: A day., default: today}, {type: object}]
                default: today

  - name: return-values
    messages: *request
    tools:
      - type: function
        function:
          name: book
          description: Books a berth.
          return: {type: string}
          response: {type: object, description: The booking.}
      - type: function
        function: {name: horn, description: Sounds it., return: nothing, response: {type: string}}
