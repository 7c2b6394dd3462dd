# yaml-language-server: $schema=schema.json
# Content as a list of typed parts. A template for text may join them, print the list or fail.
# The media parts here are only placeholders: nothing is loaded.
version: 1
cases:
  - name: text-parts
    messages:
      - {role: user, content: [{type: text, text: "When is high tide?"}]}
    toggles:
      add_generation_prompt: [false, true]

  - name: parts-in-every-role
    messages:
      - {role: system, content: [{type: text, text: Be brief.}]}
      - {role: user, content: [{type: text, text: "When is high tide?"}]}
      - {role: assistant, content: [{type: text, text: At noon.}]}

  - name: several-text-parts
    messages:
      - {role: system, content: [{type: text, text: "Be "}, {type: text, text: brief.}]}
      - {role: user, content: [{type: text, text: "High "}, {type: text, text: "tide?"}]}
      - {role: assistant, content: [{type: text, text: "At "}, {type: text, text: noon.}]}

  - name: no-parts
    messages:
      - {role: user, content: []}
      - {role: assistant, content: []}

  - name: image-first
    messages:
      - {role: user, content: [{type: image}, {type: text, text: "Which flag?"}]}
      - {role: assistant, content: [{type: text, text: Bravo.}]}

  - name: images-among-text
    messages:
      - role: user
        content:
          - {type: text, text: This}
          - {type: image}
          - {type: text, text: "or this?"}
          - {type: image_url, image_url: {url: flag.png}}
    add_generation_prompt: true

  - name: video-and-audio
    messages:
      - {role: user, content: [{type: video}, {type: audio}, {type: text, text: "Which ship?"}]}
      - {role: assistant, content: A ferry.}

  - name: unknown-part
    messages:
      - {role: user, content: [{type: chart, sheet: 7}, {type: text, text: "How deep?"}]}
    add_generation_prompt: true

  - name: tool-result-in-parts
    messages:
      - {role: user, content: [{type: text, text: "High tide?"}]}
      - role: assistant
        content: [{type: text, text: Looking.}]
        tool_calls: [{id: call00001, type: function, function: {name: tide, arguments: {}}}]
      - {role: tool, tool_call_id: call00001, content: [{type: text, text: noon}, {type: image}]}
      - {role: assistant, content: [{type: text, text: At noon.}]}

  - name: image-last
    about: Mistral's templates move a lone image to the front.
    messages:
      - {role: user, content: [{type: text, text: "Which flag?"}, {type: image}]}
    add_generation_prompt: true

  - name: media-in-answer
    messages:
      - {role: user, content: [{type: text, text: Show me.}]}
      - {role: assistant, content: [{type: image}, {type: video}, {type: audio}, {type: text, text: Here.}]}

  - name: media-in-tool-result
    messages:
      - {role: user, content: Film the bay.}
      - role: assistant
        content: ""
        tool_calls: [{id: call00001, type: function, function: {name: film, arguments: {}}}]
      - {role: tool, tool_call_id: call00001, content: [{type: video}, {type: audio}, {type: chart}]}
    add_generation_prompt: true

  - name: strings-as-parts
    messages:
      - {role: user, content: ["High ", "tide?"]}
      - {role: assistant, content: [At noon.]}

  - name: part-without-list
    messages:
      - {role: user, content: {type: text, text: "When is high tide?"}}
    add_generation_prompt: true

  - name: empty-text-parts
    messages:
      - {role: system, content: [{type: text, text: ""}]}
      - {role: user, content: [{type: text, text: ""}, {type: text, text: "Hello?"}]}
      - {role: assistant, content: [{type: text, text: ""}]}
