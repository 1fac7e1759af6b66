# yaml-language-server: $schema=../../docs/workflow.schema.json
name: minutes
description: List the tasks in each meeting's notes, check every task against them, and sum up all meetings.

input:
  schema:
    type: object
    required: [notes]
    properties:
      notes: { type: string }

schemas:
  tasks:
    type: object
    required: [tasks]
    properties:
      tasks: { type: array, maxItems: 6, items: { type: string } }
  checked:
    type: object
    required: [task, agreed]
    properties:
      task: { type: string }
      agreed: { type: boolean }

nodes:
  extract:
    target: { product: otium-small }
    estimate: { tokens_in: 120, tokens_out: 60 }
    body:
      temperature: 0
      messages:
        - { role: system, content: 'List the tasks that these meeting notes mention. Answer in JSON: {"tasks": [...]}' }
        - { role: user, content: "${input.notes}" }
    output:
      validators: [{ type: json_schema, schema: { $ref: "#/schemas/tasks" } }]
      on_invalid: { retry: 1, feedback: true }

  # One call for each task. The output is the list of their answers.
  check:
    for_each: { in: nodes.extract.output.tasks, max: 6 }
    target: { product: otium-small }
    estimate: { tokens_in: 140, tokens_out: 25 }
    body:
      temperature: 0
      messages:
        - role: system
          content: Repeat the task, and say whether the meeting agreed to do it. Answer in JSON.
        - { role: user, content: "Notes: ${input.notes}\nTask: ${each.value}" }
    output:
      validators: [{ type: json_schema, schema: { $ref: "#/schemas/checked" } }]
      on_invalid: { retry: 1, feedback: true }

  # Once every meeting has ended: twenty meetings to a prompt, so that any number of them fits.
  digest:
    scope: set
    for_each: { in: set.nodes.check.outputs, max: 1000, chunk: 20 }
    target: { product: otium-medium }
    estimate: { tokens_in: 2000, tokens_out: 150 }
    body:
      messages:
        - { role: system, content: Sum up the agreed tasks of these meetings in one short paragraph. }
        - { role: user, content: "${each.value}" }

  report:
    scope: set
    target: { product: otium-medium }
    estimate: { tokens_in: 1500, tokens_out: 200 }
    body:
      messages:
        - { role: system, content: Merge these summaries into one short report. }
        - { role: user, content: "${set.succeeded} of ${set.total} meetings were read.\n${nodes.digest.output}" }
