apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.name }}
  labels: {{- include "selector" . | nindent 4 }}
  {{- with .Values.serviceAccount.roleArn }}
  annotations:
    eks.amazonaws.com/role-arn: {{ quote . }}
  {{- end }}
# The bot reaches Kubernetes as its AWS identity. IRSA and Pod Identity mount tokens of their own.
automountServiceAccountToken: false
