name: alike
nodes:
  cold:
    samples: 5
    target: { product: otium-small }
    body: { temperature: 0, messages: [{ role: user, content: Write a line. }] }
  seeded:
    samples: 5
    target: { product: otium-small }
    body: { seed: 7, messages: [{ role: user, content: Write a line. }] }
  sound:
    samples: 5
    target: { product: otium-small }
    body: { seed: "${each.index}", messages: [{ role: user, content: Write a line. }] }
