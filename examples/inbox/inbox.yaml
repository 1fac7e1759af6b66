# yaml-language-server: $schema=../../docs/workflow.schema.json
name: inbox
description: Sort a message to an app's support address, work on it by its kind, and draft a reply.

input:
  schema:
    type: object
    required: [text]
    properties:
      text: { type: string }
      name: { type: string }

nodes:
  sort:
    target: { product: otium-small }
    estimate: { tokens_in: 150, tokens_out: 3 }
    body:
      temperature: 0
      messages:
        - { role: system, content: "Is this message a bug, an idea or spam? Answer with one word: bug, idea or spam." }
        - { role: user, content: "${input.text}" }
    output:
      validators: [{ type: one_of, values: [bug, idea, spam] }]
      on_invalid: { retry: 2, feedback: true }

  bug:
    when: nodes.sort.output == "bug"
    target: { product: otium-medium }
    estimate: { tokens_in: 180, tokens_out: 40 }
    body:
      messages:
        - { role: system, content: "Give this bug report a title, and say whether data was lost. Answer in JSON." }
        - { role: user, content: "${input.text}" }
    output:
      validators:
        - type: json_schema
          schema:
            type: object
            required: [title, lost_data]
            properties: { title: { type: string }, lost_data: { type: boolean } }

  idea:
    when: nodes.sort.output == "idea"
    target: { product: otium-small }
    estimate: { tokens_in: 150, tokens_out: 25 }
    body:
      messages:
        - { role: system, content: Put this wish into one sentence for the product team. }
        - { role: user, content: "${input.text}" }

  # has() does not need a step's output, so this step runs after either branch.
  reply:
    when: has(nodes.bug.output) || has(nodes.idea.output)
    target: { product: otium-medium }
    estimate: { tokens_in: 200, tokens_out: 80 }
    body:
      messages:
        - { role: system, content: Draft a short reply from the support team. Promise no dates. }
        - role: user
          content:
            - when: has(input.name)
              text: "The sender is ${input.name}.\n"
            - when: has(nodes.bug.output)
              text: "We filed the bug as: ${nodes.bug.output.title}\n"
            - when: has(nodes.bug.output) && nodes.bug.output.lost_data
              text: "Offer to restore their data from a backup.\n"
            - when: has(nodes.idea.output)
              text: "We passed on the idea as: ${nodes.idea.output}\n"
            - text: "Their message: ${input.text}"
