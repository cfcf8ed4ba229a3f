/** A small chart with one of each way in which charts use a value. */
export const DEFAULTS = {
  replicaCount: 1,
  image: { repository: 'acme/web', tag: '1.9' },
  logLevel: 'info',
  port: 8080,
  retries: 1,
  password: '',
  token: 'default-token',
  env: {},
  extraEnv: [{ name: 'ZONE', value: 'a' }],
  podAnnotations: {},
  metrics: { enabled: false, path: '/metrics' },
  service: { ranges: [] },
  ingress: { enabled: false },
  config: 'name = {{ .Release.Name }}\nworkers = 2\ntimeout = 30\n',
};

export const TEMPLATES = {
  'templates/_helpers.tpl': `{{- define "image" }}{{ .Values.image.repository }}:{{ .Values.image.tag }}{{ end }}`,
  'templates/deployment.yaml': `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.replicaCount }}
  revisionHistoryLimit: 5
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations:
        checksum: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      containers:
        - name: web
          image: {{ include "image" . }}
          args:
            - --log={{ .Values.logLevel }}
            {{- if .Values.metrics.enabled }}
            - --metrics={{ .Values.metrics.path }}
            {{- end }}
          ports: [{name: http, containerPort: {{ .Values.port }}}]
          env: {{- toYaml .Values.extraEnv | nindent 12 }}
        - name: proxy
          image: acme/proxy:2
          env:
            - {name: MODE, value: plain}
            {{- range $name, $value := .Values.env }}
            - {name: {{ $name | upper }}, value: {{ $value | quote }}}
            {{- end }}
`,
  'templates/service.yaml': `
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: {{ .Values.port }}}]
  {{- with .Values.service.ranges }}
  loadBalancerSourceRanges: {{- range . }}
    - {{ . }}
  {{- end }}
  {{- end }}
`,
  'templates/secret.yaml': `
apiVersion: v1
kind: Secret
metadata: {name: web}
data:
  password: {{ .Values.password | default (randAlphaNum 12) | b64enc }}
  token: {{ .Values.token | b64enc }}
`,
  'templates/config.yaml': `
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  app.conf: |
    {{- tpl .Values.config . | nindent 4 }}
  cookie: {{ with lookup "v1" "ConfigMap" .Release.Namespace "cookie" }}{{ .data.value }}{{ else }}none{{ end }}
`,
  'templates/ingress.yaml': `
{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
{{- end }}
`,
};

export const SUBCHART = {
  'charts/db/Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0',
  'charts/db/values.yaml': 'maxConnections: 100',
  'charts/db/templates/config.yaml': `
apiVersion: v1
kind: ConfigMap
metadata: {name: db}
data: {flags: "--max-connections={{ .Values.maxConnections }}"}
`,
};
