name: Review Reply
assets:
  tone: Be warm.
  policy: { key: topic, on_missing: default }
nodes:
  ask:
    target: otium-small
    estimate: { tokens_in: -1, p50: 2m, p95: 1m }
    body: { messages: [{ role: sytem, content: Hello }] }
    output:
      validators: [{ type: json-schema, schema: {} }, { type: one_of, values: [] }]
      on_invalid: { retry: twice, feedback: yes }
  sign off: { after: ask, external: { timeout: 30 } }
