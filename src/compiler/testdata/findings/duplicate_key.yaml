name: twice
nodes:
  ask: { external: {} }
  ask: { external: { timeout: 1h } }
