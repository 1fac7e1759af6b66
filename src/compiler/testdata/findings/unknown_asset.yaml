name: assets
assets: { policy: { key: topic } }
nodes:
  ask: { external: { request: "${assets.polcy[input.topic]} ${assets.tone}" } }
