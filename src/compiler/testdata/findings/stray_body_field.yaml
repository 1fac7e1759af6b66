name: fields
nodes:
  ask:
    target: { product: otium-small }
    body:
      when: input.stars < 3
      max_token: 200
      top_k: 20
      min_tokens: 5
      messages: [{ role: user, content: Hello }]
