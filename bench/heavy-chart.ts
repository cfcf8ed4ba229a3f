import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { isObject, type Json, type JsonObject, objectAt, textAt } from '../src/model/manifest/json.js';
import type { Cluster } from '../src/platform/kube/cluster.js';

export const SMALL_CHART: string = join(import.meta.dirname, 'chart');

const SERVICES = 8;
const DASHBOARDS = 4;
const PANELS = 20;

/** Each CRD's spec is one of Kubernetes' own types, as those of real operators are. */
const CRDS = [
  { kind: 'Pipeline', spec: 'PodSpec', described: false },
  { kind: 'Runner', spec: 'Container', described: true },
  { kind: 'Placement', spec: 'Affinity', described: true },
];

/** The files of an operator's chart that renders about 400 kB: CRDs, dashboards, and several services. */
export async function heavyChart(cluster: Cluster): Promise<Record<string, string>> {
  const openApi = await cluster.connection.client.request({ path: '/openapi/v3/apis/apps/v1' });
  const types = objectAt(openApi, 'components', 'schemas');
  const files: Record<string, string> = { 'values.yaml': await readFile(join(SMALL_CHART, 'values.yaml'), 'utf8') };
  for (const name of await readdir(join(SMALL_CHART, 'templates'))) {
    const template = await readFile(join(SMALL_CHART, 'templates', name), 'utf8');
    files[`templates/${name}`] = template;
    for (let part = 1; part < SERVICES; part++) {
      files[`templates/part${part}/${name}`] = template
        .replaceAll('{{ .Release.Name }}', `$&-part${part}`)
        .replace(/(?<=(?:define|include) ")\w+/g, `$&${part}`);
    }
  }
  for (const { kind, spec, described } of CRDS)
    files[`templates/crds/${kind}.yaml`] = crd(kind, inline(types[`io.k8s.api.core.v1.${spec}`]!, types, described));
  for (let index = 0; index < DASHBOARDS; index++) files[`templates/dashboards/${index}.yaml`] = dashboard(index);
  return files;
}

const LABELS = `  labels:
    app.kubernetes.io/instance: {{ .Release.Name }}
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}`;

function crd(kind: string, spec: Json): string {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: 'object', properties: { spec } };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  const rest = { scope: 'Namespaced', names: { kind, plural }, versions };
  return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ${plural}.{{ .Release.Name }}.example.com
${LABELS}
${stringify({ spec: { group: 'GROUP', ...rest } }, { indentSeq: false, version: '1.1' }).replace('GROUP', '{{ .Release.Name }}.example.com')}`;
}

function inline(schema: Json, types: JsonObject, described: boolean): JsonObject {
  const { allOf, $ref, type, format, description, properties, items, additionalProperties, required, oneOf } =
    schema as JsonObject;
  const said = described && description ? { description: String(description).replaceAll('{{', '{ {') } : {};
  const target = textAt(Array.isArray(allOf) ? allOf[0] : { $ref }, '$ref');
  if (target) return { ...inline(types[target.split('/').at(-1)!]!, types, described), ...said };
  if (oneOf) return { ...said, 'x-kubernetes-int-or-string': true };
  const inner = (each: Json | undefined): Json | undefined => each && inline(each, types, described);
  const fields = isObject(properties) && Object.entries(properties).map(([key, each]) => [key, inner(each)]);
  return {
    ...said,
    ...{ type, format, required, items: inner(items), additionalProperties: inner(additionalProperties) },
    properties: fields ? (Object.fromEntries(fields) as JsonObject) : undefined,
  };
}

function dashboard(index: number): string {
  const panels = Array.from({ length: PANELS }, (_, id) => {
    const metric = createHash('sha256').update(`${index}/${id}`).digest('hex').slice(0, 24);
    return {
      id,
      title: `Rate of ${metric}`,
      type: 'timeseries',
      datasource: { type: 'prometheus', uid: 'main' },
      gridPos: { h: 8, w: 12, x: (id % 2) * 12, y: id * 4 },
      fieldConfig: { defaults: { unit: 'reqps', thresholds: { mode: 'absolute', steps: [{ color: 'green' }] } } },
      targets: [{ refId: 'A', expr: `sum by (pod) (rate(operator_${metric}_total{namespace="$namespace"}[5m]))` }],
    };
  });
  return `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard${index}
${LABELS}
data:
  dashboard.json: |
${JSON.stringify({ title: `Operator ${index}`, panels }, null, 2).replace(/^/gm, '    ')}
`;
}
