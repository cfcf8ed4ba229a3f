import type { ManifestObject } from '../../../model/manifest/documents.js';
import { diffFields } from '../../../model/manifest/field-diff.js';
import { formatPath, lastKey, type Path } from '../../../model/manifest/field-path.js';
import { dig, isBlank, type Json, type JsonObject, textAt } from '../../../model/manifest/json.js';
import { isKind } from '../../../model/manifest/object-ref.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { matchingInputs } from '../../../sources/values/cause.js';
import { type Harm, harmOfDropping } from '../../diff/load-bearing.js';
import type { Observation } from '../observation/observation.js';
import type { Step } from './steps.js';

/** A field that an earlier revision had, and that no revision has had since. Nothing in it is masked. */
export interface Removal {
  object: LiveObject;
  path: Path;
  value: Json;
  /** `before` is the last revision that had it. */
  step: Step & { before: ParsedRevision };
  /** The object in that revision. */
  earlier: JsonObject;
}

/** Whether what else changed shows that someone meant to remove the field. */
export function isDeliberate(removal: Removal, harm: Harm, seen: Observation): boolean {
  return (
    followsServiceType(removal) ||
    isReplaced(removal, harm) ||
    isSwitchedOff(removal) ||
    followsPodLabels(removal, seen)
  );
}

/** Whether a Service has had another type ever since the value that supplied its old one went missing. */
export function typeFellBack(
  { before, after }: Removal['step'],
  earlier: JsonObject,
  later: readonly JsonObject[],
): boolean {
  const type = textAt(earlier, 'spec', 'type');
  const since = later.map((body) => textAt(body, 'spec', 'type'));
  if (earlier.kind !== 'Service' || !type || since.some((each) => each === type || each !== since[0])) return false;
  return (
    matchingInputs(before.revision, after.revision, { path: ['spec', 'type'], change: 'removed', before: type })
      .length > 0
  );
}

/** A Service of another type has no use for the old type's settings. */
function followsServiceType({ object, path, earlier, step }: Removal): boolean {
  if (!isKind(object.ref, 'Service') || typeFellBack(step, earlier, [object.recorded.body])) return false;
  const [was, is] = [earlier, object.recorded.body].map((body) => textAt(body, 'spec', 'type') || 'ClusterIP');
  const field = formatPath(path);
  const outlivesType = field === 'spec.type' || (field.startsWith('spec.selector') && is !== 'ExternalName');
  return was !== is && !outlivesType;
}

/** Another field does its job now, as `ingressClassName` does the annotation's, or holds its value. */
function isReplaced({ object, value, earlier }: Removal, harm: Harm): boolean {
  const moved = typeof value === 'string' && value.length > 4 && value !== 'false' ? JSON.stringify(value) : undefined;
  return diffFields(earlier, object.recorded.body).some(
    ({ path, before, after = null }) =>
      isBlank(before) &&
      (harmOfDropping(object.ref, path, after)?.impact === harm.impact ||
        (moved !== undefined && JSON.stringify(after).includes(moved))),
  );
}

/** Values go missing by accident, but nobody supplies `tls.enabled=false` by accident. */
function isSwitchedOff({ path, step: { before, after } }: Removal): boolean {
  const inputs = diffFields(before.revision.values, after.revision.values);
  const isOnlyChange = inputs.length === 1 && before.revision.chart.version === after.revision.chart.version;
  const keys = path.flatMap((segment) => (typeof segment === 'string' ? [segment.toLowerCase()] : []));
  return inputs.some((input) => {
    if (input.after !== false) return false;
    const feature = lastKey(input.path.filter((key) => key !== 'enabled' && key !== 'create')).toLowerCase();
    const isStorage = /persist|storage|pvc/.test(feature) && keys.some((key) => key.startsWith('volume'));
    return (
      isOnlyChange ||
      isStorage ||
      (feature.length > 2 && keys.some((key) => key.includes(feature) || feature.endsWith(key)))
    );
  });
}

/** A selector must let go of a label that its pods no longer carry. */
function followsPodLabels({ object, path, value, step }: Removal, { objects }: Observation): boolean {
  if (!isKind(object.ref, 'Service') || path.length !== 3 || path[1] !== 'selector') return false;
  const carries = ({ body }: ManifestObject): boolean =>
    dig(body, 'spec', 'template', 'metadata', 'labels', lastKey(path)) === value;
  return step.before.objects.some(carries) && !objects.some(({ recorded }) => carries(recorded));
}
