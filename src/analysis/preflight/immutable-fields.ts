import { firstLines, listOf } from '../../base/words.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { child } from '../../model/manifest/json.js';
import { ONE_WAY } from '../drift/upgrade-effect.js';
import { replacementAdvice } from '../explain/failures/replacement-advice.js';
import { describeWanted, pendingPaths } from '../explain/refusals/origin.js';
import type { RefusedObject, RefusedWrite } from '../explain/refusals/refusal.js';

const LISTED = 6;

/** Without a dry run: the changes that Kubernetes is known to refuse. */
export function foreseeImmutable(write: RefusedWrite): Conclusion[] {
  const target = write.target!;
  const paths = pendingPaths(target).filter((path) => isKnownImmutable(target, path));
  if (paths.length === 0) return [];
  return [
    {
      code: 'immutable-field',
      severity: 'critical',
      subject: target.name,
      summary: `The deploy fails on ${target.name}, because ${listOf(paths.map(formatPath), 2)} cannot change.`,
      cause: 'Kubernetes does not let it change in place. No dry run could confirm this.',
      evidence: firstLines(
        paths.map((path) => describeWanted(path, write)),
        LISTED,
      ),
      advice: `Keep the live value in the chart; force does not help. ${replacementAdvice(target.ref.kind)}`,
    },
  ];
}

function isKnownImmutable({ ref, shape, live, wanted }: RefusedObject, path: Path): boolean {
  const field = formatPath(path);
  // A claim can grow, and the server keeps a cluster IP that an update leaves out.
  if (!shape.builtIn || path[0] === 'metadata' || field.startsWith('spec.resources')) return false;
  if (ref.kind === 'Service' && !getField(wanted, path)) return false;
  return child(live, 'immutable') === true || (ONE_WAY[ref.kind]?.test(field) ?? false);
}
