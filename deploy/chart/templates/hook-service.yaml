{{- if and .Values.config.alerts (not .Values.accountOnly) }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "kedge.hookName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kedge.labels" . | nindent 4 }}
spec:
  selector: {{- include "kedge.selector" . | nindent 4 }}
  # A pod is unready while its socket to Slack is down. It still takes alerts then, and posts them later.
  publishNotReadyAddresses: true
  ports:
    # Not named http, so that a ServiceMonitor does not scrape each pod twice.
    - {name: http-hook, port: 3000, targetPort: http}
{{- end }}
