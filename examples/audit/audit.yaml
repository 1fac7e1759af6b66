# yaml-language-server: $schema=../../docs/workflow.schema.json
name: audit
description: Find the risks in each passage of some contracts, and sum them up by category.

input:
  files: [file]

schemas:
  risks:
    type: object
    required: [risks]
    properties:
      risks:
        type: array
        maxItems: 2
        items:
          type: object
          required: [risk, category]
          properties:
            risk: { type: string, maxLength: 200 }
            category: { enum: [money, deadline, data] }

nodes:
  # One call for each passage. A passage whose answers are all rejected is left out, and reported.
  findings:
    for_each: { in: input.file.text, split: { tokens: 120, overlap: 10 }, max: 500, on_failure: skip }
    target: { product: otium-small }
    body:
      temperature: 0
      messages:
        - role: system
          content: >-
            List the risks for the customer in this passage of a contract, each in one short sentence.
            The category is money, deadline or data. Answer in JSON.
        - { role: user, content: "The deposit of 500 euros is kept if the hall is returned late." }
        - { role: assistant, content: '{"risks": [{"risk": "The deposit is lost on a late return.", "category": "money"}]}' }
        - { role: user, content: "${each.value}" }
    output:
      validators: [{ type: json_schema, schema: { $ref: "#/schemas/risks" } }]
      on_invalid: { retry: 1, feedback: true }

  # No call: the risks of all the passages as one list.
  risks:
    value: "${nodes.findings.output[*].risks[*]}"

  # Once every contract has been read: twenty risks to a prompt, and then the summaries likewise.
  themes:
    scope: set
    reduce: { in: "set.nodes.risks.outputs[*].output[*]", by: category, chunk: 20 }
    target: { product: otium-small }
    body:
      temperature: 0
      messages:
        - role: user
          content:
            - { text: "Here are risks", when: each.level == 0 }
            - { text: "Here are summaries of risks", when: each.level > 0 }
            - " in our contracts, about ${each.key}:\n${each.value}\n\nRepeat what they say in two plain sentences, and add nothing."
    output: { allow_truncated: true }

result:
  rows_from: risks
  columns:
    category: nodes.risks.output.category
    risk: nodes.risks.output.risk
