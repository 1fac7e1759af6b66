name: indexes
assets: { policy: { key: topic }, fallback: {} }
nodes:
  nested: { external: { request: "${assets.policy[input.topics[input.first]]}" } }
  by_asset: { external: { request: "${assets.policy[assets.fallback]}" } }
  of_input: { external: { request: "${input.prices[input.colour]}" } }
