name: colon
nodes:
  ask:
    external:
      request: Summarise this: ${input.text}
