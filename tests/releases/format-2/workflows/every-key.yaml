name: every-key
description: Uses each key of the language.
asset_bundle: other
input: { schema: { $ref: "#/schemas/item" } }
schemas: { item: { type: object }, unused: false }
assets: { tone: {}, bare: , rules: { key: topic, on_missing: fail }, notes: { key: topic, on_missing: skip } }
tools: { endpoint: crm }
nodes:
  total:
    scope: set
    for_each: { in: set.nodes.ask.outputs, max: 2000000, chunk: 2000000 }
    tool: { name: sum, endpoint: other, args: ["${each.value}", "${set.total}"], timeout: 1ms }
  approve:
    after: [ask]
    external: { request: "${nodes.ask.status}", timeout: 36000d, on_timeout: skip }
  ask:
    scope: item
    when: input.topic in assets.rules
    target: { product: otium-small }
    estimate: { tokens_in: 100000000, tokens_out: 1, p50: 1s, p95: 1s }
    body:
      messages:
        - { role: developer, name: a, content: "${assets.tone}", cache_control: { type: ephemeral } }
        - { role: assistant, content: null, tool_calls: [], refusal: null, audio: null, reasoning_content: "" }
        - { role: assistant, function_call: { name: f } }
        - { role: tool, tool_call_id: "1", content: 1.10, when: "!has(input.x)" }
        - { role: function, content: [{ text: a, when: "true" }, b, { type: image_url, image_url: { url: "${input.url}" } }] }
        - { role: "${input.role}", content: "${assets.rules[input.topic]}" }
        - ${input.message}
    output:
      allow_truncated: true
      on_invalid: { retry: 100, feedback: true, fallback: { product: otium-large, retry: 100 } }
      validators:
        - { type: json_schema, schema: true }
        - { type: regex, pattern: "" }
        - { type: one_of, values: [a, a, 1, true, null, ""] }
        - { type: length, min: 0, max: 16777216 }
        - { type: expr, that: "false", message: never }
