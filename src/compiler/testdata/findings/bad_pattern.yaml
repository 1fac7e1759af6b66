name: patterns
nodes:
  ask: { external: {}, output: { validators: [{ type: regex, pattern: "^(?!Sorry)" }] } }
