name: every-key-of-format-2
description: Uses each key of the language that every-key.yaml lacks.
input: { schema: { type: object }, files: [document] }
nodes:
  text: { value: "${input.document.text}" }
  vector: { target: { product: otium-small }, embed: "${input.text}", optional: true, reuse: any }
  votes:
    samples: 3
    reuse: never
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${input.text}" }] }
  parts:
    for_each: { in: input.text, max: 100, split: { tokens: 500, overlap: 50 }, on_failure: skip }
    reuse: item
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${each.value}" }] }
  summary:
    reduce: { in: input.findings, by: topic, chunk: 2, on_failure: fail }
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${each.level} ${each.key} ${each.value}" }] }
  label:
    target: { product: otium-large }
    body: { temperature: 0, messages: [{ role: user, content: "${input.text}" }] }
    output: { lenient: true, constrain: true, validators: [{ type: one_of, values: [a, b] }] }
    shortcut:
      agreement: 0.95
      confidence: 0.99
      on: [input.text]
      embed: { product: otium-small }
      draft: { product: otium-medium }
      recall: { a: 0.9 }
result:
  rows_from: parts
  where: nodes.label.output == "a"
  columns: { label: nodes.label.output, note: "text: ${input.text}" }
