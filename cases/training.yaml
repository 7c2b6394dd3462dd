# yaml-language-server: $schema=schema.json
# Labels under each policy, against TRL's trainers. The models cover the three kinds of template: with
# generation blocks, without them, and one that rewrites its history.
version: 1
models: [smollm3, smollm2, granite-3.3, qwen3, qwen3_training]
toggles:
  labels: [per-turn, assistant, completion]
anchors:
  - &ask {role: user, content: "Why is the sea salty?"}
  - &say {role: assistant, content: Rivers carry salt to it.}
  - &ask-more {role: user, content: "And lakes?"}
  - &say-more {role: assistant, content: Most of them drain.}
  - &think {role: assistant, reasoning_content: Rain wears rock down., content: Rivers carry salt to it.}
  - &think-more {role: assistant, reasoning_content: Outflow matters., content: Most of them drain.}
  - &tide
    type: function
    function:
      name: tide
      description: Next high tide.
      parameters: {type: object, properties: {port: {type: string}}, required: [port]}
  - &ask-tide {role: user, content: "High tide in Brest?"}
  - &call
    role: assistant
    content: ""
    tool_calls: [{type: function, function: {name: tide, arguments: {port: Brest}}}]

cases:
  - name: one-turn
    messages: [*ask, *say]

  - name: two-turns
    messages: [{role: system, content: Be brief.}, *ask, *say, *ask-more, *say-more]

  - name: reasoning
    about: Under per-turn, an unset enable_thinking follows the turn.
    messages: [*ask, *think]
    toggles:
      labels: [per-turn, assistant, completion]
      enable_thinking: [unset, true, false]

  - name: old-reasoning
    messages: [*ask, *think, *ask-more, *think-more]

  - name: reasoning-in-tags
    messages: [*ask, {role: assistant, content: "<think>\nRain wears rock down.\n</think>\n\nRivers."}]

  - name: tool-call
    tools: [*tide]
    messages: [*ask-tide, *call]

  - name: tool-loop
    tools: [*tide]
    messages: [*ask-tide, *call, {role: tool, content: noon}, {role: assistant, content: At noon.}]

  - name: empty-tools
    about: The trainers take an empty list for no tools.
    tools: []
    messages: [*ask, *say]

  - name: reply-opens-with-newline
    about: It can merge with the newline that ends the prompt.
    messages: [*ask, {role: assistant, content: "\n\nRivers."}]

  - name: empty-reply
    messages: [*ask, {role: assistant, content: ""}]

  - name: wide-characters
    messages: [{role: user, content: "海はなぜ塩辛い？"}, {role: assistant, content: "🌊 川が塩を運ぶ。"}]

  - name: two-replies-in-a-row
    messages: [*ask, *say, *say-more]

  - name: ends-with-user
    messages: [*ask, *say, *ask-more]

  - name: no-reply
    messages: [*ask]

  - name: pair
    messages: [*ask, *say]
    rejected: {role: assistant, content: Fish sweat.}

  - name: pair-after-history
    messages: [*ask, *say, *ask-more, *say-more]
    rejected: {role: assistant, content: Most of them are salty too.}

  - name: pair-with-reasoning-on-one-side
    messages: [*ask, *think]
    rejected: *say

  - name: pair-with-merge-on-one-side
    about: DPO cuts both sides at the shorter of their common prefixes.
    messages: [*ask, *say]
    rejected: {role: assistant, content: "\n\nFish sweat."}

  - name: prompt-differs
    models: [smollm2]
    chat_template: |-
      {% for m in messages %}<|im_start|>{{ m.role }}: {{ m.content }}<|im_end|>{% endfor %}
      {%- if add_generation_prompt %}<|im_start|>reply:{% endif %}
    messages: [*ask, *say]

  - name: prompt-ends-in-a-space
    models: [smollm2]
    chat_template: |-
      {% for m in messages %}{{ m.role }}: {{ m.content }}<|im_end|>{% endfor %}
      {%- if add_generation_prompt %}assistant: {% endif %}
    messages: [*ask, *say]
