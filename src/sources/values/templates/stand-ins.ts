/**
 * A record holds no library chart, and Bitnami's charts pass nearly every value through their library, `common`.
 * These do what its most used helpers do with ordinary values. Like all else that Kedge renders, their output
 * counts only where it agrees with the record.
 */
export const STAND_INS = `
{{ define "common.tplvalues.render" -}}
  {{ tpl (ternary .value (toYaml .value) (kindIs "string" .value)) .context }}
{{- end }}

{{ define "common.tplvalues.merge" -}}
  {{ $all := dict -}}
  {{ range .values -}}
    {{ $_ := merge $all (fromYaml (include "common.tplvalues.render" (dict "value" . "context" $.context))) -}}
  {{ end -}}
  {{ toYaml $all }}
{{- end }}

{{ define "common.names.name" }}{{ .Values.nameOverride | default .Chart.Name }}{{ end }}
{{ define "common.names.chart" }}{{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}{{ end }}
{{ define "common.names.namespace" }}{{ .Values.namespaceOverride | default .Release.Namespace }}{{ end }}

{{ define "common.names.fullname" -}}
  {{ $name := include "common.names.name" . -}}
  {{ $joined := ternary .Release.Name (print .Release.Name "-" $name) (contains $name .Release.Name) -}}
  {{ .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{ define "common.labels.matchLabels" -}}
  {{ $root := .context | default . -}}
  app.kubernetes.io/instance: {{ $root.Release.Name }}
app.kubernetes.io/name: {{ include "common.names.name" $root }}
{{- end }}

{{ define "common.labels.standard" -}}
  {{ $root := .context | default . -}}
  {{ $own := include "common.labels.matchLabels" . | fromYaml -}}
  {{ $_ := set $own "app.kubernetes.io/managed-by" "Helm" -}}
  {{ $_ := set $own "app.kubernetes.io/version" $root.Chart.AppVersion -}}
  {{ $_ := set $own "helm.sh/chart" (include "common.names.chart" $root) -}}
  {{ include "common.tplvalues.merge" (dict "values" (list .customLabels $own) "context" $root) }}
{{- end }}

{{ define "common.images.image" -}}
  {{ with (.global).imageRegistry | default .imageRoot.registry }}{{ . }}/{{ end }}{{ .imageRoot.repository -}}
  {{ with .imageRoot.digest }}@{{ . }}{{ else }}:{{ .imageRoot.tag | default (.chart).AppVersion }}{{ end }}
{{- end }}

{{ define "common.compatibility.renderSecurityContext" }}{{ omit .secContext "enabled" | toYaml }}{{ end }}

{{ define "common.storage.class" -}}
  {{ with coalesce (.global).storageClass .persistence.storageClass (.global).defaultStorageClass -}}
    storageClassName: {{ ternary "" . (eq . "-") | quote }}
  {{- end }}
{{- end }}
`;
