name: habits
nodes:
  first: { when: input.vip == True || input.name != None, external: {} }
  second: { when: input.lang == “en”, external: { request: "${steps.first.output} ${item.text}" } }
