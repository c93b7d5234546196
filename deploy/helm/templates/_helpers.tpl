{{- define "selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{/* Helm reads a number in a values file as a float, and would print 1234567 as 1.234567e+06. */}}
{{- define "text" -}}
{{- if kindIs "float64" . }}{{ toJson . }}{{ else if not (kindIs "invalid" .) }}{{ . }}{{ end }}
{{- end }}

{{/* An upgrade with --reuse-values lacks the settings that are new, so a missing readOwnNode counts as true. */}}
{{- define "readsOwnNode" -}}
{{- if ne (toString .Values.readOwnNode) "false" }}true{{ end }}
{{- end }}
