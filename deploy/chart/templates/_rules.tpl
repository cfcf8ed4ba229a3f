{{/* The groups whose objects Kedge both reads and fixes. */}}
{{- define "kedge.workloadGroups" -}}
{{- $builtIn := list "apps" "autoscaling" "batch" "networking.k8s.io" "policy" -}}
{{- $flux := list "helm.toolkit.fluxcd.io" "kustomize.toolkit.fluxcd.io" "source.toolkit.fluxcd.io" -}}
{{- concat $builtIn $flux .Values.rbac.extraApiGroups | uniq | toJson -}}
{{- end -}}

{{/* The core group is spelt out: get on "*" would include pods/exec and nodes/proxy, which run commands. */}}
{{- define "kedge.readRules" -}}
- apiGroups: [""]
  resources:
    - configmaps
    - endpoints
    - events
    - limitranges
    - namespaces
    - nodes
    - persistentvolumeclaims
    - persistentvolumes
    - pods
    - replicationcontrollers
    - resourcequotas
    - secrets
    - serviceaccounts
    - services
  verbs: [get, list]
# Watches follow Helm's records. That shows nothing that list does not.
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [watch]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: {{ include "kedge.workloadGroups" . }}
  resources: ["*"]
  verbs: [get, list]
- apiGroups: [argoproj.io]
  resources: [applications, applicationsets]
  verbs: [get, list]
- apiGroups:
    - admissionregistration.k8s.io
    - apiextensions.k8s.io
    - apiregistration.k8s.io
    - coordination.k8s.io
    - discovery.k8s.io
    - flowcontrol.apiserver.k8s.io
    - keda.sh
    - node.k8s.io
    - rbac.authorization.k8s.io
    - scheduling.k8s.io
    - storage.k8s.io
  resources: ["*"]
  verbs: [get, list]
{{- end -}}

{{/* No fix uses update; the dry runs of preflight --force-replace do. */}}
{{- define "kedge.writeRules" -}}
- apiGroups: [""]
  resources: [configmaps, persistentvolumeclaims, secrets, serviceaccounts, services]
  verbs: [create, patch, update, delete]
# Fixes relabel and delete pods. Only the dry runs of preflight create one.
- apiGroups: [""]
  resources: [pods]
  verbs: [create, patch, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: {{ include "kedge.workloadGroups" . }}
  resources: ["*"]
  verbs: [create, patch, update, delete]
- apiGroups: [argoproj.io]
  resources: [applications]
  verbs: [patch]
{{- end -}}

{{/* Neither kind is ever deleted. */}}
{{- define "kedge.crdsRules" -}}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, create, patch]
{{- end -}}

{{- define "kedge.webhooksRules" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [get, patch]
{{- end -}}

{{/* A role and its binding to Kedge's account: in .namespace, or without one across the cluster. */}}
{{- define "kedge.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) -}}
{{- $name := printf "%s:%s:%s" .root.Release.Namespace (include "kedge.name" .root) .access -}}
{{- $metadata := dict "name" $name "labels" (include "kedge.labels" .root | fromYaml) -}}
{{- if .namespace }}{{ $_ := set $metadata "namespace" .namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- include (printf "kedge.%sRules" .access) .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "kedge.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end -}}
