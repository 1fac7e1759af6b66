# yaml-language-server: $schema=../../docs/workflow.schema.json
name: questions
description: Draw ten customer questions for each topic, have each one judged, and keep the good ones.

input:
  schema:
    type: object
    required: [topic]
    properties:
      topic: { type: string }
      customer: { type: string }

nodes:
  # Ten separate answers. Raising the number later buys only the new ones.
  draft:
    samples: 10
    target: { product: otium-small }
    body:
      temperature: 1
      messages:
        - role: user
          content: >-
            Write one short question that ${input.customer ?? "a customer"} might ask a bicycle shop about ${input.topic}.
            Write only the question.
    output:
      validators: [{ type: regex, pattern: '\?' }]
      on_invalid: { retry: 1 }

  # A draft that failed is not judged, and the two lists stay in step.
  judge:
    for_each: { in: nodes.draft.output, max: 100, on_failure: skip }
    target: { product: otium-small }
    body:
      temperature: 0
      messages:
        - role: user
          content: "Question: ${each.value}\n\nIs it clear, and about ${input.topic}? Give a score from 1 (no) to 5 (yes) in JSON."
    output:
      validators:
        - type: json_schema
          schema: { type: object, required: [score], properties: { score: { enum: [1, 2, 3, 4, 5] } } }

result:
  rows_from: [draft, judge]
  where: nodes.judge.output.score >= 4
  columns:
    topic: input.topic
    text: nodes.draft.output
    score: nodes.judge.output.score
