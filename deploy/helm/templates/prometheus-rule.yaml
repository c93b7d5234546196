{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "selector" . | nindent 4 }}
    {{- range $name, $value := .Values.prometheusRule.labels }}
    {{ $name }}: {{ include "text" $value | quote }}
    {{- end }}
spec: {{- .Files.Get "alerts.yml" | nindent 2 }}
{{- end }}
