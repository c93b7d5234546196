{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "selector" . | nindent 4 }}
    {{- range $name, $value := .Values.podMonitor.labels }}
    {{ $name }}: {{ include "text" $value | quote }}
    {{- end }}
spec:
  # The alert rules look for the job nodegroup-bot.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "selector" . | nindent 6 }}
  podMetricsEndpoints:
    - { port: http, path: /metrics }
{{- end }}
