import { refusal } from '../../../base/errors.js';
import { listOf } from '../../../base/words.js';
import { formatPath, lastKey, type Path } from '../../../model/manifest/field-path.js';
import { covers, type FieldEdit } from '../../../model/manifest/fields.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatObject, isKind, refOf } from '../../../model/manifest/object-ref.js';
import { withoutChurn } from '../../../model/schema/churn.js';
import { compareObject, type Difference, isHarmless } from '../../../model/schema/compare.js';
import type { Shape } from '../../../model/schema/shape.js';

/** What the server adds to a Service or drops from it when its type, ports or affinity change. */
const FOLLOWS_SERVICE_TYPE =
  /^(nodePort|healthCheckNodePort|clusterIPs?|ipFamilies|ipFamilyPolicy|(ex|in)ternalTrafficPolicy|allocateLoadBalancerNodePorts|loadBalancerClass|timeoutSeconds)$/;

/** Edits without which the server would reject these, or silently take them back. */
export function companionsOf(edits: readonly FieldEdit[], shape: Shape): FieldEdit[] {
  if (!shape.builtIn) return [];
  return edits.flatMap(({ path, value }): FieldEdit[] => {
    const sibling = (key: string): Path => [...path.slice(0, -1), key];
    const [parent, key] = path.slice(-2);
    if (key === 'serviceAccountName' && parent === 'spec') return [{ path: sibling('serviceAccount'), value }];
    const stopsRolling = key === 'type' && (value === 'Recreate' || value === 'OnDelete');
    return stopsRolling ? [{ path: sibling('rollingUpdate') }] : [];
  });
}

/** Refuses unless the dry run's `result` is what was `sent`, plus what the server derives from it. */
export function assertWithinReach(
  sent: JsonObject,
  result: JsonObject,
  edits: readonly FieldEdit[],
  shape: Shape,
): void {
  const ref = refOf(sent);
  const editAt = ({ path }: Difference): FieldEdit | undefined =>
    edits.find((edit) => covers(edit.path, path, sent, result));
  const isDerived = (difference: Difference): boolean =>
    isHarmless(difference) ||
    (isKind(ref, 'Service') &&
      difference.path[0] === 'spec' &&
      FOLLOWS_SERVICE_TYPE.test(lastKey(difference.path)) &&
      editAt(difference)?.value === undefined) ||
    (difference.kind === 'added' && editAt(difference)?.value !== undefined);
  const surprises = compareObject(withoutChurn(sent), withoutChurn(result), shape).filter(
    (difference) => !isDerived(difference),
  );
  if (surprises.length === 0) return;
  const fields = listOf(surprises.map(({ path }) => formatPath(path)));
  const problem = surprises.every(editAt)
    ? `would not store ${fields} as written`
    : `would also change ${fields}, which this fix is not meant to change`;
  throw refusal(
    `In a dry run on ${formatObject(ref, ref.namespace)}, the server ${problem}.`,
    'An admission webhook or policy is the usual reason. Check those first, or make the change in the chart.',
  );
}
