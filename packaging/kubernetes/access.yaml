# otiumd may scale the vllm Deployment, and do nothing else in the cluster.
apiVersion: v1
kind: Namespace
metadata: { name: otium }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: otium, namespace: otium }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: scale-vllm, namespace: otium }
rules:
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [vllm]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: scale-vllm, namespace: otium }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: scale-vllm }
subjects:
  - { kind: ServiceAccount, name: otium, namespace: otium }
