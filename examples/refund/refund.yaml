# yaml-language-server: $schema=../../docs/workflow.schema.json
name: refund
description: Look up an order, judge the complaint, ask a person about large sums, and pay.

input:
  schema:
    type: object
    required: [order, complaint]
    properties:
      order: { type: string }
      complaint: { type: string }

tools: { endpoint: shop }

nodes:
  order:
    tool: { name: find_order, args: { number: "${input.order}" }, timeout: 10s }
    output:
      validators:
        - type: json_schema
          schema:
            type: object
            required: [item, total]
            properties: { item: { type: string }, total: { type: number } }

  judge:
    target: { product: otium-medium }
    estimate: { tokens_in: 200, tokens_out: 3 }
    body:
      temperature: 0
      messages:
        - { role: system, content: "We refund what came broken or never came. Answer with one word: refund or decline." }
        - { role: user, content: "Ordered: ${nodes.order.output.item}\nComplaint: ${input.complaint}" }
    output:
      validators: [{ type: one_of, values: [refund, decline] }]
      on_invalid: { retry: 1, feedback: true }

  approve:
    when: nodes.judge.output == "refund" && nodes.order.output.total > 100
    external:
      request: { order: "${nodes.order.output}", complaint: "${input.complaint}" }
      timeout: 12h
      on_timeout: fail
    estimate: { p50: 1h, p95: 6h }
    output:
      validators:
        - type: json_schema
          schema:
            type: object
            required: [approved]
            properties: { approved: { type: boolean } }

  # A small sum settles the ||, so the skipped approval is never read.
  pay:
    when: nodes.judge.output == "refund" && (nodes.order.output.total <= 100 || nodes.approve.output.approved)
    tool: { name: pay_refund, args: { number: "${input.order}", amount: "${nodes.order.output.total}" } }
