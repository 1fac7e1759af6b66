name: ranges
nodes:
  cut: { for_each: { in: input.text, split: { tokens: 100, overlap: 80 }, max: 5, on_failure: ignore }, value: x }
  sum: { reduce: { in: input.list, by: each.value.kind, chunk: 1 }, value: x }
  none: { samples: 0, tool: { endpoint: pen, name: write } }
result:
  columns: { status: nodes.cut.status }
