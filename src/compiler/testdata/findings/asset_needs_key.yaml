name: keyed
assets: { policy: { key: topic } }
nodes:
  ask: { external: { request: "${assets.policy} ${assets.policy.delivery}" } }
