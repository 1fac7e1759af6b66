database_env: OTIUM_DATABASE_URL
egress: { allow: 127.0.0.1 }
pools:
  by-command:
    url: http://127.0.0.1:8000
    kind: sglang
    capacity:
      driver: command
      start: [./gpu.sh, up]
      stop: [./gpu.sh, down, 1]
      startup: 4m
      idle_stop: 0
      gather: 1.5h
      price: { command: [./gpu.sh, price], max: 1.10, poll: 30s }
  by-process:
    url: http://127.0.0.1:8001
    kind: llama.cpp
    capacity: { driver: process, start: [llama-server], price: { file: price.txt } }
  by-kubernetes:
    url: http://127.0.0.1:8002
    kind: ollama
    capacity:
      driver: kubernetes
      price: { url: "http://127.0.0.1:8003/price?gpu=1" }
      kubernetes:
        deployment: vllm
        namespace: models
        replicas: 10000
        server: https://127.0.0.1:6443
        token_file: token
        ca_file: ca.crt
  plain: { url: http://127.0.0.1:8004/, kind: generic }
  rehearsal: { kind: simulated }
