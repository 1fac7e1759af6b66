# yaml-language-server: $schema=../../docs/workflow.schema.json
name: listing
description: Write a shop listing for a market, and add the safety notice where the product's category has one.

input:
  schema:
    type: object
    required: [market, category, facts]
    properties:
      market: { type: string }
      category: { type: string }
      facts: { type: string }

assets:
  voice: {}
  market: { key: market, on_missing: fail } # a market without rules is a mistake
  safety: { key: category } # most categories have none, and their step is skipped

nodes:
  write:
    target: { product: otium-medium }
    estimate: { tokens_in: 200, tokens_out: 90 }
    body:
      messages:
        # From what all items share to what none do, so that a model server can reuse the start.
        - role: system
          content: |
            ${assets.voice}
            ${assets.market[input.market]}
        - { role: user, content: "${input.facts}" }
    output:
      validators: [{ type: length, min: 20, max: 600 }]
      on_invalid: { retry: 1, feedback: true }

  notice:
    target: { product: otium-small }
    estimate: { tokens_in: 160, tokens_out: 30 }
    body:
      messages:
        - role: system
          content: |
            Write one sentence of safety advice, in the language of the listing that follows.
            ${assets.safety[input.category]}
        - { role: user, content: "${nodes.write.output}" }
