name: loose-schemas
input:
  schema:
    $schema: http://json-schema.org/draft-07/schema#
    definitions: { word: { type: string } }
    required: [absent]
    properties:
      beside: { $ref: "#/definitions/word", maxLength: 3 }
      tuple: { items: [{ type: string }], additionalItems: false }
      file: { type: string, format: binary, contentMediaType: image/png, contentEncoding: base64 }
      never: { minimum: 5, maximum: 1, default: word }
      tree: { $ref: "#" }
      ahead: { pattern: "^(?=a)\\p{L}+$" }
nodes:
  ask:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${input.tree.tree.beside} ${input.tuple[0]} ${input.file}" }] }
    output: { validators: [{ type: json_schema, schema: { enum: [a, b] } }, { type: json_schema, schema: false }] }
