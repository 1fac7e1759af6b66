name: roots
input: { schema: { properties: { topic: { type: string } } } }
assets: { tone: {} }
nodes:
  first: { external: { request: "${topic} ${tone} ${inputs.topic}" } }
  second: { when: input.topic == delivery, external: { request: "${first}" } }
