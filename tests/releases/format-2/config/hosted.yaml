pools:
  default:
    url: https://127.0.0.1/v1
    kind: openai
    api_key_env: OPENAI_API_KEY
    ca_file: ca.crt
    batch_api: true
  azure:
    url: https://127.0.0.1/openai/deployments/gpt?api-version=2024-10-21
    kind: azure
    batch_api: { poll: 30s, gather: 2m, max_requests: 1000, max_bytes: 1000000, models: { gpt: gpt-batch } }
  anthropic: { url: https://127.0.0.1, kind: anthropic, batch_api: false }
products:
  writer:
    pool: azure
    model: gpt
    prices: { input: 0.15, output: 0.60, cached_input: 0.075, cache_write: 0.2, batch_factor: 0.5 }
    request: { set: { reasoning_effort: low }, drop: [temperature] }
    limits: { requests_per_minute: 500, tokens_per_minute: 200000 }
    overflow:
      pool: anthropic
      model: claude
      prices: { input: 3, output: 15, cached_input: 0.3, cache_write: 3.75, batch_factor: 1 }
      request: { set: { top_k: 5 }, drop: [seed] }
      limits: { requests_per_minute: 50, tokens_per_minute: 20000 }
  windowed:
    prices:
      24h: { input: 1, output: 2, cached_input: 0.1, cache_write: 1.25, batch_factor: 0.4 }
      7d: { input: 0.5, output: 1 }
    overflow:
      pool: anthropic
      prices:
        24h: { input: 1, output: 2, cached_input: 0.1, cache_write: 1.25, batch_factor: 0.4 }
        7d: { input: 0.5, output: 1 }
