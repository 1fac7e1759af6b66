# Words that the language has, or may come to have, as the names of steps, assets and fields.
name: "0"
assets: { files: {}, "odd name": {}, input: { key: 1 } }
nodes:
  reuse: { external: }
  samples: { external: { request: "${nodes.reuse.output.samples.length}" } }
  reduce: { external: { request: "${input.file} ${input.group} ${input[\"$set\"]}" }, after: [samples, samples] }
  nodes: { external: { request: "${assets.files} ${assets.input[input.split]}" }, after: [] }
  set: { tool: { endpoint: "", name: "" } }
  _: { external: {}, output: { validators: [] }, estimate: {} }
  1: { external: {} }
