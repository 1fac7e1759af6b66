name: placeholders
nodes:
  format:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "Classify: {text}" }] }
  jinja:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "{{ text }} {{ input.title | upper }} {Ticket Text}" }] }
  chained:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "Explain {format}, $input.text" }] }
  vector:
    target: { product: otium-small }
    embed: "{row.text}"
  reads_input:
    target: { product: otium-small }
    body:
      messages:
        - { role: system, content: 'Write a template with {name}, as {"template": "..."}.' }
        - { role: user, content: "${input.text}" }
  has_no_placeholder:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: 'Reply {"a": {}}, \boxed{x}, \frac{a}{b} or $${input.text}.' }] }
