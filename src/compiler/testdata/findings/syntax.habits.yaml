name: habits
nodes:
  strict: { when: input.stars !== 5, external: {} }
  excluded: { when: "input.stars not in [4, 5]", external: {} }
  method: { when: input.text.contains("refund"), external: {} }
  doubled: { external: { request: "${{ input.text }}" } }
