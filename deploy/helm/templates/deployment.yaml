apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "selector" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if .Values.rollingUpdate }}
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- else }}
    # Releases can differ in the format that they store in Redis, so every old pod must stop before a new one starts.
    # Kubernetes refuses Recreate beside a rollingUpdate block. Helm removes that block on upgrade, because the
    # earlier manifest spelled out both of its fields.
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "selector" . | nindent 8 }}
      annotations:
        # The config is read at start-up, so a change must replace the pods.
        checksum/config: {{ sha256sum .Values.config }}
        {{- range $name, $value := .Values.podAnnotations }}
        {{ $name }}: {{ include "text" $value | quote }}
        {{- end }}
    spec:
      serviceAccountName: {{ .Values.serviceAccount.name }}
      {{- if include "readsOwnNode" . }}
      automountServiceAccountToken: true
      {{- end }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      enableServiceLinks: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: bot
          {{- $repository := required "Set image.repository" .Values.image.repository }}
          {{- $tag := include "text" .Values.image.tag | default .Chart.AppVersion }}
          image: {{ printf "%s:%s" $repository $tag | quote }}
          envFrom:
            - secretRef: { name: {{ quote .Values.existingSecret }} }
          env:
            - { name: NODEGROUP_CONFIG, value: /etc/nodegroup/nodegroup.yml }
            {{- if include "readsOwnNode" . }}
            - { name: NODEGROUP_NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            {{- end }}
            {{- with .Values.proxy.url }}
            - { name: HTTPS_PROXY, value: {{ quote . }} }
            - { name: HTTP_PROXY, value: {{ quote . }} }
            {{- end }}
            {{- with .Values.proxy.noProxy }}
            - { name: NO_PROXY, value: {{ join "," . | quote }} }
            {{- end }}
            {{- if .Values.extraCaConfigMap }}
            - { name: NODE_EXTRA_CA_CERTS, value: /etc/nodegroup-ca/ca.crt }
            {{- end }}
            {{- range $name, $value := .Values.env }}
            - { name: {{ quote $name }}, value: {{ include "text" $value | quote }} }
            {{- end }}
          ports:
            - { name: http, containerPort: 3000 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/nodegroup, readOnly: true }
            {{- if .Values.extraCaConfigMap }}
            - { name: ca, mountPath: /etc/nodegroup-ca, readOnly: true }
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ .Release.Name }} }
        {{- with .Values.extraCaConfigMap }}
        - name: ca
          configMap: { name: {{ quote . }} }
        {{- end }}
