name: twice
nodes:
  both: { for_each: { in: input.list, max: 5 }, samples: 3, tool: { endpoint: pen, name: write } }
