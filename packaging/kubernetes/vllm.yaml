# The GPU pool. otiumd sets its number of replicas, so this file has none: applying it again would stop a pod
# that is working. Kubernetes makes a new Deployment with one replica, so scale it to 0 after the first apply.
apiVersion: apps/v1
kind: Deployment
metadata: { name: vllm, namespace: otium }
spec:
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: vllm }
  template:
    metadata:
      labels: { app: vllm }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a link would set VLLM_PORT, which vLLM takes for a setting of its own
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: vllm
          image: vllm/vllm-openai:v0.11.0
          command: [vllm, serve, Qwen/Qwen3-4B, --port=8000, --max-model-len=16384, --enable-prompt-tokens-details]
          ports:
            - { name: http, containerPort: 8000 }
          readinessProbe:
            httpGet: { path: /health, port: http }
          resources:
            limits: { nvidia.com/gpu: 1 }
          volumeMounts:
            - { name: shared-memory, mountPath: /dev/shm }
      volumes:
        - { name: shared-memory, emptyDir: { medium: Memory } }
---
apiVersion: v1
kind: Service
metadata: { name: vllm, namespace: otium }
spec:
  selector: { app: vllm }
  ports:
    - { name: http, port: 8000, targetPort: http }
