name: fields
input:
  schema: { properties: { file: { type: string }, risks: { type: array, items: { properties: { category: {} } } } } }
  files: [file, scan]
nodes:
  text: { value: "${input.file} ${input.file.txt} ${input.risks[*].kind ?? input.risk}" }
  groups: { reduce: { in: "input.risks[*]", by: catgory, chunk: 5 }, value: "${each.index}" }
  all: { reduce: { in: input.risks, chunk: 5 }, value: "${each.key}" }
  drafts: { samples: 2, tool: { endpoint: pen, name: write, args: "${each.value}" } }
  count: { value: "${nodes.groups.output[0].size}" }
