apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "selector" . | nindent 4 }}
data:
  nodegroup.yml: {{ required "Pass the config with --set-file config=nodegroup.yml" .Values.config | toJson }}
