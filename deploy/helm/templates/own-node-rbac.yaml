{{- if include "readsOwnNode" . }}
{{- $name := printf "%s:%s:own-node" .Release.Namespace .Release.Name }}
# Each replica gets its own Node, to learn which instance it runs on. RBAC cannot name that Node in advance.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $name }}
  labels: {{- include "selector" . | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ quote $name }}
  labels: {{- include "selector" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ quote .Values.serviceAccount.name }}, namespace: {{ quote .Release.Namespace }} }
{{- end }}
