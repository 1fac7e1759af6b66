name: schemas
input: { schema: { type: object, required: review } }
schemas:
  sorted: { properties: { topic: { type: strng } } }
nodes:
  first: { external: {}, output: { validators: [{ type: json_schema, schema: { $ref: "#/schemas/sorted" } }] } }
  second: { external: {}, output: { validators: [{ type: json_schema, schema: { $ref: "#/schemas/sortd" } }] } }
  bare: { external: {}, output: { validators: [{ type: json_schema, schema: sorted }] } }
  third: { external: { request: "${nodes.first.output.anything}" } }
