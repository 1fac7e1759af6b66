# Every setting is in /usr/share/doc/otium/docs/configuration.md.
# Secrets go in /etc/otium/environment, as NAME=value lines.

listen: 127.0.0.1:8420
data_dir: /var/lib/otium

# pools:
#   gpu: { url: "http://127.0.0.1:8000/v1", kind: vllm }
# products:
#   otium-small: { pool: gpu, model: Qwen/Qwen3-4B }
