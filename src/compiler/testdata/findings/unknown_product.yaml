name: products
nodes:
  ask:
    target: { product: otium-smal }
    body: { messages: [{ role: user, content: Hello }] }
    output: { on_invalid: { fallback: { product: gpt-4o } } }
