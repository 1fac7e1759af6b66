#pragma once

#include <array>
#include <string_view>

// Between them: retries, a fallback, keyed assets, branches, tools, parks, lists, samples, values,
// reductions, set steps and shared answers.
namespace otium::simulation {

struct Workflow {
  std::string_view name;
  std::string_view document;
};

inline constexpr auto workflows = std::to_array<Workflow>({
    {"reply", R"(
name: reply
asset_bundle: shop
assets: { policy: { key: topic } }
nodes:
  sort:
    target: { product: otium-small }
    estimate: &estimate { tokens_in: 100, tokens_out: 10, p50: 1s, p95: 2s }
    body: { messages: [{ role: user, content: "${input.text}" }] }
    output:
      validators: [{ type: json_schema, schema: { type: object, required: [topic], properties: { topic: { type: string } } } }]
      on_invalid: { retry: 1, feedback: true, fallback: { product: otium-medium } }
  answer:
    target: { product: otium-small }
    estimate: *estimate
    body: { messages: [{ role: user, content: "${assets.policy[nodes.sort.output.topic]} ${input.text}" }] }
  aside:
    when: input.number > 3
    target: { product: otium-medium }
    estimate: *estimate
    body: { messages: [{ role: user, content: "${input.text}" }] }
)"},
    {"approval", R"(
name: approval
tools: { endpoint: crm }
nodes:
  customer:
    tool: { name: find, args: { text: "${input.text}" }, timeout: 2s }
  draft:
    target: { product: otium-small }
    estimate: &estimate { tokens_in: 100, tokens_out: 10, p50: 1s, p95: 2s }
    body: { messages: [{ role: user, content: "${input.text}" }] }
  approve:
    external: { request: { draft: "${nodes.draft.output}" }, timeout: 15s, on_timeout: skip }
    estimate: { p50: 1s, p95: 2s }
  send:
    after: [approve]
    target: { product: otium-small }
    estimate: *estimate
    body: { messages: [{ role: user, content: "${nodes.customer.output}" }] }
)"},
    {"label", R"(
name: label
tools: { endpoint: crm }
nodes:
  sort:
    target: { product: otium-small }
    estimate: &estimate { tokens_in: 100, tokens_out: 10, p50: 1s, p95: 2s }
    body: { temperature: 0, messages: [{ role: user, content: "${input.text} ${input.number}" }] }
    output:
      validators: [{ type: json_schema, schema: { type: object, required: [parts], properties: { parts: { type: array } } } }]
      on_invalid: { retry: 1, feedback: true, fallback: { product: otium-medium } }
  check:
    for_each: { in: nodes.sort.output.parts, max: 3 }
    reuse: any
    tool: { name: find, args: { part: "${each.value}" }, timeout: 2s }
  fresh:
    reuse: never
    target: { product: otium-small }
    estimate: *estimate
    body: { messages: [{ role: user, content: "${nodes.check.output}" }] }
)"},
    {"digest", R"(
name: digest
nodes:
  split:
    target: { product: otium-small }
    estimate: &estimate { tokens_in: 100, tokens_out: 10, p50: 1s, p95: 2s }
    body: { messages: [{ role: user, content: "${input.text}" }] }
    output:
      validators: [{ type: json_schema, schema: { type: object, required: [parts], properties: { parts: { type: array } } } }]
  check:
    for_each: { in: nodes.split.output.parts, max: 3 }
    target: { product: otium-small }
    estimate: *estimate
    body: { messages: [{ role: user, content: "${each.value}" }] }
    output:
      validators: [{ type: regex, pattern: topic }]
      on_invalid: { retry: 1 }
  summary:
    scope: set
    target: { product: otium-medium }
    estimate: *estimate
    body: { messages: [{ role: user, content: "${set.nodes.check.outputs}" }] }
  review:
    scope: set
    for_each: { in: set.nodes.split.outputs, max: 6, chunk: 2 }
    target: { product: otium-small }
    estimate: *estimate
    body: { messages: [{ role: user, content: "${each.value}" }] }
)"},
    {"findings", R"(
name: findings
nodes:
  read:
    for_each: { in: input.text, split: { tokens: 32 }, max: 2, on_failure: skip }
    target: { product: otium-small }
    estimate: &estimate { tokens_in: 100, tokens_out: 10, p50: 1s, p95: 2s }
    body: { messages: [{ role: user, content: "${each.value}" }] }
    output: &parts
      validators: [{ type: json_schema, schema: { type: object, required: [parts], properties: { topic: {}, parts: { type: array } } } }]
  drafts:
    samples: 2
    optional: true
    target: { product: otium-small }
    estimate: *estimate
    body: { messages: [{ role: user, content: "${input.number}" }] }
    output: *parts
  answers:
    value: "${nodes.read.output ?? nodes.drafts.output ?? []}"
  own:
    reduce: { in: "nodes.answers.output[*].parts[*]", chunk: 3 }
    target: { product: otium-small }
    estimate: *estimate
    body: { messages: [{ role: user, content: "Merge ${each.value}" }] }
  themes:
    scope: set
    reduce: { in: "set.nodes.answers.outputs[*].output[*]", by: topic, chunk: 4 }
    target: { product: otium-small }
    estimate: *estimate
    body: { messages: [{ role: user, content: "Merge ${each.key} ${each.value}" }] }
)"},
});

// Its promises are weak enough for a few dozen rows. The first shortcut has both helpers, and the second
// waits for the first and shares its answers. replies.cpp gives their questions an answer that can be
// learned.
inline constexpr Workflow triage{"triage", R"(
name: triage
nodes:
  sort:
    when: input.number > 1
    target: { product: otium-small }
    estimate: &estimate { tokens_in: 100, tokens_out: 10, p50: 1s, p95: 2s }
    body: { messages: [{ role: user, content: "Size of ${input.number}? ${input.text}" }] }
    output: { validators: [{ type: one_of, values: [small, large] }], on_invalid: { retry: 1 } }
    shortcut: { agreement: 0.6, confidence: 0.6, embed: { product: otium-medium }, draft: { product: otium-medium } }
  check:
    after: [sort]
    target: { product: otium-small }
    estimate: *estimate
    body: { temperature: 0, messages: [{ role: user, content: "Size of ${input.number}? ${input.row}" }] }
    output: { validators: [{ type: one_of, values: [small, large] }] }
    shortcut: { agreement: 0.6, confidence: 0.6, on: input.number }
  answer:
    when: nodes.check.output == "large"
    target: { product: otium-small }
    estimate: *estimate
    body: { messages: [{ role: user, content: "${input.text}" }] }
)"};

// One call for each item: on the pool that works, on the dead one, and to the tool.
inline constexpr auto single_calls = std::to_array<Workflow>({
    {"ask", R"(
name: ask
nodes:
  ask:
    target: { product: otium-small }
    estimate: { tokens_in: 100, tokens_out: 10, p50: 1s, p95: 2s }
    body: { messages: [{ role: user, content: "${input.text}" }] }
)"},
    {"stranded", R"(
name: stranded
nodes:
  ask:
    target: { product: otium-large }
    estimate: { tokens_in: 100, tokens_out: 10, p50: 1s, p95: 2s }
    body: { messages: [{ role: user, content: "${input.text}" }] }
)"},
    {"look-up", R"(
name: look-up
tools: { endpoint: crm }
nodes:
  find:
    tool: { name: find, args: { text: "${input.text}" }, timeout: 2s }
)"},
});

}  // namespace otium::simulation
