name: placeholders
input: { schema: { type: object, properties: { text: { type: string }, title: { type: string } } } }
nodes:
  misspelt:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "Classify: {Text}" }] }
  unrelated:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "Write a greeting for {customer}." }] }
  partly_bound:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "{title}: ${input.text}. Reply with {text} and {other}." }] }
