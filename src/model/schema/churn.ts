import type { Path } from '../manifest/field-path.js';
import { getField, setField } from '../manifest/fields.js';
import { type JsonObject, listAt, same } from '../manifest/json.js';
import { isKind, refOf } from '../manifest/object-ref.js';

const CHURN: Path[] = [
  ['status'],
  ...['generation', 'resourceVersion', 'managedFields'].map((key) => ['metadata', key]),
  ['metadata', 'annotations', 'deprecated.daemonset.template.generation'],
];

/** Without what the server changes on its own, or on every write. */
export function withoutChurn(object: JsonObject): JsonObject {
  return CHURN.reduce((rest, path) => setField(rest, { path }), object);
}

/** A dry run allocates placeholder IPs and ports, which the real write will not get. */
export function withoutPlaceholders(result: JsonObject, sent: JsonObject, live: JsonObject): JsonObject {
  if (!isKind(refOf(result), 'Service')) return result;
  const allocated = (service: JsonObject): Path[] => [
    ...['clusterIP', 'clusterIPs', 'healthCheckNodePort'].map((key) => ['spec', key]),
    ...listAt(service, 'spec', 'ports').map((_, index) => ['spec', 'ports', index, 'nodePort']),
  ];
  const isKept = (path: Path): boolean =>
    allocated(live).some((old) => same(getField(live, old), getField(result, path)));
  return allocated(result).reduce(
    (rest, path) => (getField(sent, path) || isKept(path) ? rest : setField(rest, { path })),
    result,
  );
}
