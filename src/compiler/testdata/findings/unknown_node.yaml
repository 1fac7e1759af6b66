name: steps
nodes:
  classify: { external: {} }
  answer: { after: [approve], external: { request: "${nodes.clasify.output.topic}" } }
