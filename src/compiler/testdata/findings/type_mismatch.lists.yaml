name: lists
input:
  schema: { properties: { text: { type: string }, tags: { type: array, items: { type: string } } } }
nodes:
  whole: { for_each: { in: input.text, max: 5 }, value: "${each.value}" }
  cut: { for_each: { in: input.tags, split: { tokens: 100 }, max: 5 }, value: "${each.value}" }
  sum: { reduce: { in: input.text, chunk: 5 }, value: "${each.value}" }
  keyed: { reduce: { in: input.tags, by: colour, chunk: 5 }, value: "${each.key}" }
  every: { value: "${input.text[*]}" }
  word: { value: a word }
result:
  rows_from: word
