name: unquoted
nodes:
  ask: { external: { request: ${input.text} } }
