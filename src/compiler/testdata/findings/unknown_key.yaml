name: keys
descripton: A misspelt key is read as the one that was meant.
nodes:
  ask:
    target: { product: otium-small }
    colour: red
    body:
      model: gpt-4o
      messages:
        - { role: user, contnet: Hello }
        - { role: user, content: Hello, world, again }
  approve:
    external: {}
    output: { on_invalid: { retry: 1 } }
