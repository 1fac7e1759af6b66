name: products
nodes:
  ask:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: Hello }] }
    output: { on_invalid: { fallback: { product: otium-small } } }
