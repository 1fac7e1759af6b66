name: levels
input:
  type: object
  properties: { text: { type: string } }
nodes:
  first:
    model: otium-small
    max_tokens: 200
    messages: [{ role: user, content: Hello }]
    on_invalid: { retry: 1 }
  second: { external: {}, output: { schema: { type: object }, retry: 1 } }
third: { external: {} }
