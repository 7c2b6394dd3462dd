# yaml-language-server: $schema=../schema.json
# What only SmolLM3's templates read.
version: 1
models: ["smollm3*"]

anchors:
  - &question {role: user, content: "High tide?"}
  - &answer {role: assistant, content: At noon.}

cases:
  - name: think-in-system-message
    about: The word in the text wins over the kwarg.
    messages: [{role: system, content: /think}, *question, *answer]
    chat_template_kwargs: {enable_thinking: false}

  - name: system-override
    messages: [{role: system, content: Be brief. /system_override}, *question, *answer]

  - name: xml-tools
    messages: [*question, *answer]
    chat_template_kwargs:
      xml_tools: [{name: tide, description: Next tide.}]

  - name: python-tools
    messages: [*question, *answer]
    chat_template_kwargs:
      python_tools: ["def tide(port: str) -> str: ..."]
