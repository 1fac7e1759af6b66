name: unkeyed
assets: { tone: {} }
nodes:
  ask: { when: input.lang in assets.tone, external: { request: "${assets.tone[input.lang]}" } }
