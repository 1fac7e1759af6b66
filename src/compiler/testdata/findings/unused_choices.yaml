name: many
nodes:
  draft:
    target: { product: otium-small }
    body: { n: 10, messages: [{ role: user, content: Write a line. }] }
