{{- if not .Values.accountOnly }}
{{- $name := include "kedge.name" . }}
{{- $repository := required "Set image.repository to where you pushed the image that the Dockerfile builds." .Values.image.repository }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kedge.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "kedge.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "kedge.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # Kedge reads its config at start, so a change must restart it.
        checksum/config: {{ include "kedge.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      # Kedge takes up to 25 s to finish the step in flight.
      terminationGracePeriodSeconds: 30
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: kedge
          image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          envFrom:
            - secretRef: {name: {{ .Values.existingSecret | quote }}}
          env:
            - {name: HOST, value: 0.0.0.0}
            - {name: PORT, value: "3000"}
            - {name: KEDGE_CONFIG, value: /etc/kedge/kedge.yaml}
            {{- with include "kedge.heapMegabytes" . }}
            - {name: NODE_OPTIONS, value: --max-old-space-size={{ . }}}
            {{- end }}
            {{- with .Values.redisUrl }}
            - {name: REDIS_URL, value: {{ quote . }}}
            {{- end }}
            {{- with .Values.hookTokenSecret }}
            - name: KEDGE_HOOK_TOKEN
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: token}}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: http, containerPort: 3000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/kedge, readOnly: true}
            {{- if .Values.runbooks }}
            - {name: runbooks, mountPath: /etc/kedge-runbooks, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        {{- if .Values.runbooks }}
        - {name: runbooks, configMap: {name: {{ $name }}-runbooks}}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $key, $value := pick .Values "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{- toYaml $value | nindent 8 }}
      {{- end }}
      {{- end }}
{{- end }}
