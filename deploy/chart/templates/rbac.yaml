{{- $rbac := .Values.rbac }}
{{- if $rbac.readNamespaces }}
  {{- range concat $rbac.readNamespaces $rbac.writeNamespaces | uniq }}
    {{- include "kedge.grant" (dict "root" $ "access" "read" "namespace" .) }}
  {{- end }}
{{- else }}
  {{- include "kedge.grant" (dict "root" $ "access" "read") }}
{{- end }}
{{- range $rbac.writeNamespaces }}
  {{- include "kedge.grant" (dict "root" $ "access" "write" "namespace" .) }}
{{- end }}
{{- if $rbac.writeCrds }}
  {{- include "kedge.grant" (dict "root" $ "access" "crds") }}
{{- end }}
{{- if $rbac.writeWebhooks }}
  {{- include "kedge.grant" (dict "root" $ "access" "webhooks") }}
{{- end }}
