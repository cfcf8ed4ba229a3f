{{- define "kedge.name" -}}
{{- ternary .Release.Name (printf "%s-kedge" .Release.Name) (contains "kedge" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "kedge.hookName" -}}
{{- include "kedge.name" . | trunc 58 | trimSuffix "-" }}-hook
{{- end -}}

{{- define "kedge.selector" -}}
app.kubernetes.io/name: kedge
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "kedge.labels" -}}
{{ include "kedge.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* kedge.yaml: the config from the values, told of the mounted runbooks and of where the account may look. */}}
{{- define "kedge.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- if .Values.runbooks -}}
  {{- $_ := set $config "runbookFolders" (append ($config.runbookFolders | default list) "/etc/kedge-runbooks") -}}
{{- end -}}
{{- if .Values.rbac.readNamespaces -}}
  {{- $_ := set $config "clusters" ($config.clusters | default (dict "in-cluster" dict)) -}}
  {{- range $config.clusters -}}
    {{- if not (or .context .kubeconfig .namespaces) -}}
      {{- $_ := set . "namespaces" (concat $.Values.rbac.readNamespaces $.Values.rbac.writeNamespaces | uniq) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}

{{/* 60% of the memory limit: cached records and Node itself lie outside the heap. Empty if extraEnv sets NODE_OPTIONS. */}}
{{- define "kedge.heapMegabytes" -}}
{{- $limit := dig "limits" "memory" "" (.Values.resources | default dict) | toString -}}
{{- $unit := regexFind "[A-Za-z]*$" $limit -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 -}}
{{- $megabytes := divf (mulf (trimSuffix $unit $limit) (get $units $unit) 0.6) 1048576 | int -}}
{{- range .Values.extraEnv }}{{ if eq .name "NODE_OPTIONS" }}{{ $megabytes = 0 }}{{ end }}{{ end -}}
{{- if $megabytes }}{{ $megabytes }}{{ end -}}
{{- end -}}
