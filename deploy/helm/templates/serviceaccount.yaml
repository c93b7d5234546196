apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.name }}
  labels: {{- include "selector" . | nindent 4 }}
  {{- with .Values.serviceAccount.roleArn }}
  annotations:
    eks.amazonaws.com/role-arn: {{ quote . }}
  {{- end }}
# The bot reaches the clusters that it manages as its AWS identity, and IRSA and Pod Identity mount tokens of their own.
# Only with readOwnNode does the Deployment mount this account's token.
automountServiceAccountToken: false
