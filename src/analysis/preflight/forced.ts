import { firstLines, listOf } from '../../base/words.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { diffFields, type FieldChange } from '../../model/manifest/field-diff.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { type JsonObject, same } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { formatValue } from '../../model/manifest/show.js';
import { withoutChurn } from '../../model/schema/churn.js';
import { harmOfDropping } from '../diff/load-bearing.js';
import { stampReason } from '../drift/controllers.js';
import type { Deploy, DeployedObject } from './deploy.js';
import type { DryRun } from './dry-run.js';
import { serverComplaints } from './server-words.js';

const LISTED = 8;
const CAUSE =
  'Force replaces the whole object with the manifest, which clears the fields that the API server and other tools had set.';
const ADVICE = 'Turn force off: --force-replace, --force, force_update in Terraform, or upgrade.force in Flux.';

export function findForceWithApply({ force, serverSide, seen }: Deploy): Conclusion[] {
  if (!force || !serverSide || !seen) return [];
  return [
    {
      code: 'force-replace',
      severity: 'critical',
      subject: 'server-side',
      summary: 'Helm 4 refuses this upgrade, and records a failed revision: it cannot force a server-side release.',
      cause: `Revision ${seen.release.newest.number} was applied server-side, and Helm 4 keeps using that method.`,
      evidence: ['The other findings are for force with --server-side=false, or from Helm 3.'],
      advice: 'Leave out --force-replace. For a conflict, run reclaim-fields; force never changes an immutable field.',
    },
  ];
}

/** What force breaks or loses that an ordinary upgrade would not. */
export function findForceDamage(dryRun: DryRun, deploy: Deploy): Conclusion[] {
  const { target, result, rejection, untested, unforced } = dryRun;
  const { live, ref, sent } = target;
  if (!unforced || !live) return [];
  if (rejection)
    return unforced.rejection ? [] : [describeBreak(target, serverComplaints(rejection, ref.kind, deploy.masker))];
  const volume = ['spec', 'volumeName'];
  if (untested && isKind(ref, 'PersistentVolumeClaim') && getField(live, volume) && !getField(sent, volume))
    return [describeBreak(target, ['It is bound, and the manifest does not name its volume. No dry run was made.'])];
  const losses = result ? lossesBetween(unforced.result ?? live, result, live) : foreseeLosses(target, deploy);
  const worth = losses.filter(({ path }) => path[0] !== 'metadata' || !stampReason(path));
  return worth.length > 0 ? [describeLosses(target, worth, deploy)] : [];
}

function lossesBetween(patched: JsonObject, replaced: JsonObject, live: JsonObject): FieldChange[] {
  return diffFields(withoutChurn(patched), withoutChurn(replaced)).filter(
    ({ path, before }) => before !== undefined && same(before, getField(live, path)),
  );
}

/** What others have added, which no manifest holds. */
function foreseeLosses({ earlier, sent }: DeployedObject, { seen }: Deploy): FieldChange[] {
  return [...(seen?.drift ?? []), ...(seen?.ignored ?? [])].flatMap(({ object, path, change, by, live }) =>
    object === earlier && path && change === 'added' && by && getField(sent, path) === undefined
      ? [{ path, change: 'removed' as const, before: live }]
      : [],
  );
}

function describeBreak({ name }: DeployedObject, evidence: string[]): Conclusion {
  return {
    code: 'force-replace',
    severity: 'critical',
    subject: name,
    summary: `A forced upgrade fails on ${name}, but still changes other objects.`,
    cause: CAUSE,
    evidence,
    advice: `${ADVICE} Do not delete the object to get past this.`,
  };
}

function describeLosses({ name, ref, live }: DeployedObject, losses: FieldChange[], { masker }: Deploy): Conclusion {
  const harms = losses.map(({ path, before }) => harmOfDropping(ref, path, before!));
  const lines = losses.map(({ path, before, after }, index) => {
    const [old, fresh] = masker.pair(ref.kind, path, before, after, live).map((value) => formatValue(value));
    const impact = harms[index] ? `: ${harms[index].impact}` : '';
    return `${formatPath(path)} ${after === undefined ? `is dropped; it is ${old}` : `goes from ${old} to ${fresh}`}${impact}.`;
  });
  const paths = losses.map(({ path }) => formatPath(path));
  return {
    code: 'force-replace',
    severity: harms.some((harm) => harm?.severity === 'critical') ? 'critical' : 'warning',
    subject: name,
    summary: `A forced upgrade removes or resets ${listOf(paths, 2)} of ${name}, without a warning.`,
    cause: CAUSE,
    evidence: firstLines(lines, LISTED),
    advice: `${ADVICE} An ordinary upgrade keeps all of this.`,
  };
}
