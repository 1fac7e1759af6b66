listen: "[::1]:8420"
data_dir: data
database: postgresql://otium@127.0.0.1/otium
retention: 1h30m
egress: { allow: [127.0.0.0/8, "::1"] }
tls: { certificate_file: server.crt, key_file: server.key }
windows:
  2h: { tier: rush }
  24h: {}
pools:
  default:
    url: [http://127.0.0.1:8000, http://127.0.0.1:8001/v1/chat/completions]
    kind: vllm
    api_key_env: GPU_KEY
    max_in_flight: 100000
    timeout: 250ms
  hosted: { url: https://127.0.0.1/v1, kind: openai }
products:
  otium-small:
    pool: default
    model: Qwen/Qwen2.5-7B-Instruct
    prices:
      2h: { input: 0.000000001, output: 2 }
      24h: { input: 0, output: "0.30" }
    overflow: { pool: hosted, model: other }
    input_tokens_per_second: 2500
    output_tokens_per_second: 0.5
