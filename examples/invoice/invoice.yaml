# yaml-language-server: $schema=../../docs/workflow.schema.json
name: invoice
description: Read an invoice with a small model, let it repair its mistakes, and only then pay for a large one.

input:
  schema:
    type: object
    required: [text]
    properties:
      text: { type: string }

schemas:
  invoice:
    type: object
    required: [number, due, currency, net, total]
    additionalProperties: false
    properties:
      number: { type: string, minLength: 1 }
      due: { type: string, pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}$" }
      currency: { enum: [EUR, GBP, USD] }
      net: { type: number, minimum: 0 }
      total: { type: number, minimum: 0 }

nodes:
  read:
    target: { product: otium-small }
    estimate: { tokens_in: 600, tokens_out: 60 }
    body:
      temperature: 0
      messages:
        - role: system
          content: >-
            Read the invoice. Answer in JSON with its number, due (YYYY-MM-DD), currency,
            net (before tax) and total.
        - { role: user, content: "${input.text}" }
    output:
      validators:
        - { type: json_schema, schema: { $ref: "#/schemas/invoice" } }
        - { type: expr, that: output.number in input.text, message: a number that is printed on the invoice }
        - { type: expr, that: output.net <= output.total, message: a net amount no larger than the total }
      on_invalid:
        retry: 1
        feedback: true
        fallback: { product: otium-large }
