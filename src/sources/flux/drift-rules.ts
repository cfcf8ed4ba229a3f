import { createRequire } from 'node:module';
import type * as Re2 from 're2js';
import { dig, type JsonObject, listAt, textAt, type Value } from '../../model/manifest/json.js';
import { pointerCovers } from '../../model/manifest/json-pointer.js';
import { parseSelectorQuery, selectorMatches } from '../../model/manifest/label-selector.js';
import { groupOf } from '../../model/manifest/object-ref.js';
import type { EditedField } from '../../model/release/reconciler.js';

const OPT_OUT = 'helm.toolkit.fluxcd.io/driftDetection';

/** Why Flux's drift detection overlooks this field, if it does. */
export function fluxIgnoreReason(helmRelease: JsonObject, field: EditedField): string | undefined {
  const optsOut = (body: Value): boolean =>
    ['labels', 'annotations'].some((map) => textAt(body, 'metadata', map, OPT_OUT)?.toLowerCase() === 'disabled');
  if (field.bodies.some(optsOut)) return `the object has ${OPT_OUT}: disabled`;
  const pointer = listAt(helmRelease, 'spec', 'driftDetection', 'ignore')
    .filter((rule) => isTarget(dig(rule, 'target'), field))
    .flatMap((rule) => listAt(rule, 'paths').map(String))
    .find((each) => pointerCovers(each, field.path, field.bodies));
  return pointer === undefined ? undefined : `the HelmRelease's driftDetection ignores ${pointer || 'the object'}`;
}

function isTarget(target: Value, { object: { apiVersion, ...object }, bodies }: EditedField): boolean {
  const names = {
    ...object,
    namespace: object.namespace ?? '',
    group: groupOf(apiVersion),
    version: apiVersion.split('/').at(-1)!,
  };
  const selects = (key: string, map: string): boolean => {
    const selector = parseSelectorQuery(textAt(target, key) ?? '');
    return !!selector && selectorMatches(selector, dig(bodies.at(-1), 'metadata', map));
  };
  return (
    Object.entries(names).every(([key, name]) => matchesPattern(textAt(target, key), name)) &&
    selects('labelSelector', 'labels') &&
    selects('annotationSelector', 'annotations')
  );
}

/** Go's regular expressions, which take linear time whatever a HelmRelease holds. */
function matchesPattern(pattern: string | undefined, name: string): boolean {
  if (!pattern || pattern === name) return true;
  // Loaded on first use, since few commands need it and every start would pay for it.
  const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof Re2;
  try {
    return RE2JS.matches(pattern, name);
  } catch {
    // Flux fails on such a rule too, and overlooks nothing by it.
    return false;
  }
}
