# Two equal replicas of otiumd on a PostgreSQL database of yours. docs/install.md has the steps.
apiVersion: v1
kind: ConfigMap
metadata: { name: otium, namespace: otium }
data:
  otium.yaml: |
    listen: 0.0.0.0:8420
    database: postgresql://otium@postgres/otium # the password is PGPASSWORD, in the secret
    pools:
      gpu:
        url: http://vllm:8000/v1
        kind: vllm
        capacity:
          driver: kubernetes
          kubernetes: { deployment: vllm, namespace: otium }
          startup: 10m
          idle_stop: 5m
    products:
      otium-small: { pool: gpu, model: Qwen/Qwen3-4B }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: otium, namespace: otium }
spec:
  replicas: 2
  selector:
    matchLabels: { app: otium }
  template:
    metadata:
      labels: { app: otium }
    spec:
      serviceAccountName: otium
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: otium }
      containers:
        - name: otiumd
          image: otium:0.2.0 # built from the Dockerfile; name your registry here
          args: [serve, --config, /etc/otium/otium.yaml]
          envFrom:
            - secretRef: { name: otium } # OTIUM_MASTER_KEY, OTIUM_ADMIN_KEY and PGPASSWORD
          ports:
            - { name: http, containerPort: 8420 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            failureThreshold: 6
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: config, mountPath: /etc/otium, readOnly: true }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: otium } }
        - { name: scratch, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata: { name: otium, namespace: otium }
spec:
  selector: { app: otium }
  ports:
    - { name: http, port: 8420, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: otium, namespace: otium }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: otium }
