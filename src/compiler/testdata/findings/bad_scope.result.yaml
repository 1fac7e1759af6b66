name: rows
assets: { tone: {} }
nodes:
  line: { value: "${input.text}" }
  total: { scope: set, value: "${set.total}" }
result:
  columns: { a: nodes.total.output, b: set.total, c: assets.tone, d: each.index }
