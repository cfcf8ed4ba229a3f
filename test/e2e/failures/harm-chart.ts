/** An ordinary chart, with the habits that make an upgrade dangerous. */
const files = {
  'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  'values.yaml': `tag: "1.0"
replicas: 1
workers: 2
resources: {}
ingress: {enabled: false, name: web, host: ""}
autoscaling: {enabled: false}
persistence: {enabled: false, existingClaim: "", keep: false}
database: {enabled: false, name: db, password: ""}
webhook: {enabled: false}
crds: {enabled: false}
`,
  'templates/web.yaml': `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: "web:{{ .Values.tag }}"
          resources: {{ toJson .Values.resources }}
          env:
            - {name: WORKERS, value: "{{ .Values.workers }}"}
          {{- if .Values.database.enabled }}
          envFrom: [{secretRef: {name: login}}]
          {{- end }}
          {{- if .Values.persistence.enabled }}
          volumeMounts: [{name: files, mountPath: /files}]
      volumes:
        - name: files
          persistentVolumeClaim: {claimName: {{ .Values.persistence.existingClaim | default "files" }}}
          {{- end }}
`,
  'templates/ingress.yaml': `{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: {{ .Values.ingress.name }}}
spec:
  rules: [{host: {{ .Values.ingress.host }}}]
{{- end }}
`,
  'templates/hpa.yaml': `{{- if .Values.autoscaling.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
{{- end }}
`,
  'templates/claim.yaml': `{{- if and .Values.persistence.enabled (not .Values.persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: files
  {{- if .Values.persistence.keep }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
`,
  'templates/login.yaml': `{{- if .Values.database.enabled }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  password: {{ .Values.database.password | default (randAlphaNum 24) | b64enc }}
{{- end }}
`,
  'templates/database.yaml': `{{- if .Values.database.enabled }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Values.database.name }}}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
        - name: db
          image: db:1
          envFrom: [{secretRef: {name: login}}]
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
`,
  // It has no rules, so the server never calls it.
  'templates/webhook.yaml': `{{- if .Values.webhook.enabled }}
{{- $ca := genCA "shop" 365 }}
{{- $cert := genSignedCert "web" nil nil 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: webhook}
data: {ca.crt: {{ b64enc $ca.Cert }}, tls.crt: {{ b64enc $cert.Cert }}, tls.key: {{ b64enc $cert.Key }}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}}
webhooks:
  - name: shop.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig: {service: {namespace: {{ .Release.Namespace }}, name: web}, caBundle: {{ b64enc $ca.Cert }}}
{{- end }}
`,
  'templates/crd.yaml': `{{- if .Values.crds.enabled }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: orders.{{ .Release.Namespace }}.example.com}
spec:
  group: {{ .Release.Namespace }}.example.com
  scope: Namespaced
  names: {kind: Order, plural: orders}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
{{- end }}
`,
};

const nextVersion = { ...files, 'Chart.yaml': files['Chart.yaml'].replace('1.0.0', '2.0.0') };

export const charts = {
  plain: files,
  next: nextVersion,
  renamedKey: {
    ...nextVersion,
    'values.yaml': files['values.yaml'].replace('replicas', 'replicaCount'),
    'templates/web.yaml': files['templates/web.yaml'].replace('.Values.replicas', '.Values.replicaCount'),
  },
  withoutCount: {
    ...nextVersion,
    'templates/web.yaml': files['templates/web.yaml'].replace('replicas: {{ .Values.replicas }}', ''),
  },
  withoutCrd: { ...nextVersion, 'templates/crd.yaml': '{{ if .Values.crds.enabled }}{{ end }}' },
  withLookup: {
    ...files,
    'templates/login.yaml': files['templates/login.yaml'].replace(
      /password: .*/,
      'password: {{ dig "data" "password" (randAlphaNum 24 | b64enc) (lookup "v1" "Secret" .Release.Namespace "login") }}',
    ),
  },
};
