name: types
input:
  schema:
    properties:
      stars: { type: integer }
      review: { type: string }
      topic: { enum: [delivery, quality] }
      tags: { type: array, items: { type: string } }
assets: { policy: { key: topic } }
nodes:
  draft:
    when: input.stars == "5"
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${assets.policy[input.tags]}" }] }
  misspelt: { when: input.topic == "delivry", external: { request: "${nodes.draft.output.text}" } }
  bare: { when: input.review, external: {} }
  ordered: { when: input.review > 100 || size(input.stars) > 1, external: {} }
  listed: { when: 3 in input.tags || nodes.draft.status == "ok", external: {} }
  measured: { when: input.review.length > 100, external: {} }
  looped: { for_each: { in: input.review, max: 5 }, tool: { name: find, endpoint: crm } }
