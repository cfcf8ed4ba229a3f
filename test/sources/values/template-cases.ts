/** The unit test holds Kedge to these, and the integration test holds them to Helm. */
export const EXPRESSION_VALUES = {
  name: 'web',
  port: 80,
  large: 1000000,
  off: false,
  hosts: ['a', 'b'],
  labels: { tier: 'db', on: 'true', nested: { list: [1, { a: 'x: y' }], text: 'one\ntwo\n' } },
  greeting: 'hi {{ .Values.name }}',
};

// prettier-ignore
export const EXPRESSIONS = [
  ['a {{- /* c */ -}} b {{ "}}" }}', 'ab }}'],
  ['{{ .Values.absent }}{{ (.Values.absent).inner }}{{ .Values.large }} {{ int .Values.large }}', '1e+06 1000000'],
  ['{{ if .Values.off }}a{{ else if .Values.port }}b{{ else }}c{{ end }}', 'b'],
  ['{{ with .Values.absent }}a{{ else with .Values.name }}{{ . }}{{ $.Values.port }}{{ end }}', 'web80'],
  ['{{ range $i, $host := .Values.hosts }}{{ $i }}{{ $host }}{{ else }}none{{ end }}', '0a1b'],
  ['{{ range $key, $_ := .Values.labels }}{{ if eq $key "on" }}{{ continue }}{{ end }}{{ $key }} {{ end }}', 'nested tier '],
  ['{{ $a := 1 }}{{ if true }}{{ $a = 2 }}{{ $a := 3 }}{{ end }}{{ $a }}', '2'],
  ['{{ or .Values.off .Values.name (fail "no") }} {{ and .Values.port .Values.off }}', 'web false'],
  ['{{ define "named" }}<{{ . }}>{{ end }}{{ template "named" 1 }}{{ include "named" "x" | upper }}', '<1><X>'],
  ['{{ tpl .Values.greeting . | quote }} {{ quote .Values.absent }}', '"hi web" '],
  ['{{ printf "%s-%v %q" .Values.name .Values.port "a" | trunc 7 | trimSuffix " " }}', 'web-80'],
  ['{{ toYaml .Values.labels | nindent 2 }}', '\n  nested:\n    list:\n    - 1\n    - a: \'x: y\'\n    text: |\n      one\n      two\n  "on": "true"\n  tier: db'],
  ['{{ merge (dict "a" 1 "b" "") (dict "a" 2 "b" 3) | toJson }}', '{"a":1,"b":3}'],
  ['{{ mergeOverwrite (dict "a" (dict "b" 1 "c" 1)) (dict "a" (dict "b" 2)) | toJson }}', '{"a":{"b":2,"c":1}}'],
  ['{{ concat .Values.hosts (list "a") | uniq | join "," }} {{ .Values.hosts }}', 'a,b [a b]'],
  ['{{ dig "labels" "absent" "deeper" "none" (dict "labels" .Values.labels) }} {{ index .Values.hosts 1 }}', 'none b'],
  ['{{ regexReplaceAll "(\\\\w)-" "a-b-c" "${1}." }} {{ semverCompare ">=1.19-0" "v1.34.0" }}', 'a.b.c true'],
  ['{{ .Values.name | b64enc }} {{ add .Values.port 1 }} {{ kindOf .Values.labels }}', 'd2Vi 81 map'],
];

export const REFUSED = [
  '{{ .Values.absent.inner }}',
  '{{ required "needed" .Values.absent }}',
  '{{ eq .Values.name 1 }}',
  '{{ upper .Values.port }}',
  '{{ if true }}',
];
