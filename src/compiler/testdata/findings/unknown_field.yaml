name: fields
input:
  schema: { properties: { review: { type: string }, lines: { items: { properties: { price: {} } } } } }
schemas:
  sorted: { properties: { topic: { type: string }, mood: { type: string } } }
nodes:
  sort:
    external:
      request: |
        Grüße, ${input.reveiw}
        ${input.lines[0].cost}
    output: { validators: [{ type: json_schema, schema: { $ref: "#/schemas/sorted" } }] }
  answer:
    when: nodes.sort.output.topics == "delivery"
    external: { request: "${nodes.sort.topic} ${nodes.sort}" }
