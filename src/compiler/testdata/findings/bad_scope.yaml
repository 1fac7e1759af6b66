name: scopes
assets: { policy: { key: topic } }
nodes:
  item: { external: { request: "${each.value} ${set.total} ${output}" } }
  late: { after: [total], external: {} }
  listed: { for_each: { in: input.lines, max: 5 }, when: each.index > 0, tool: { name: find, endpoint: crm } }
  total:
    scope: set
    external: { request: "${input.text} ${nodes.item.output} ${assets.policy[set.total]}" }
