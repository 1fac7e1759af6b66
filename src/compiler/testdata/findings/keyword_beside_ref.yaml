name: old
input:
  schema:
    $schema: http://json-schema.org/draft-07/schema#
    definitions: { text: { type: string } }
    properties:
      code: { $ref: "#/definitions/text", description: A code, maxLength: 3 }
nodes:
  copy: { value: "${input.code}" }
