import { groupBy, unique } from '../../../../base/collections.js';
import { listOf } from '../../../../base/words.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import { formatPath } from '../../../../model/manifest/field-path.js';
import { covers } from '../../../../model/manifest/fields.js';
import { ownsRecord } from '../../../../sources/helm/deployer.js';
import { couldNotCreateHook } from '../../../../sources/helm/hook-errors.js';
import { nameObject } from '../../../drift/drift-report.js';
import { type Attempt, observeFailure } from '../../failures/attempt.js';
import { outagesOf } from '../../failures/outages.js';
import { quoteDescription, recoveryOptions } from '../../failures/recovery.js';
import { perRelease } from '../../observation/diagnosis.js';
import type { Observation } from '../../observation/observation.js';
import { clusterLookup } from '../../refusals/lookup.js';
import { refusalCodes } from '../../refusals/refusal.js';
import { type Refused, traceFailure } from '../../refusals/refused-writes.js';

export interface RefusedDeploy {
  failure: Attempt;
  refused: Refused[];
}

type Explained = NonNullable<Conclusion['explains']>;

export const writeRefused = perRelease({
  codes: refusalCodes,
  async observe(seen, observer): Promise<RefusedDeploy | undefined> {
    const failure = await observeFailure(seen, observer);
    const lookup = clusterLookup(observer.cluster, observer.optional);
    return failure && { failure, refused: await traceFailure(failure, lookup) };
  },
  diagnose(_seen, deploy) {
    if (!deploy) return [];
    const bySubject = groupBy(deploy.refused, ({ code, subject }) => `${code} ${subject}`);
    // One webhook or quota can refuse many objects. What still stands in the way leads.
    const obstacles = [...bySubject.values()]
      .map((group) => ({
        ...(group.find(({ stands }) => stands !== false) ?? group[0]),
        object: listOf(unique(group.flatMap(({ object }) => object ?? [])), 3),
      }))
      .toSorted((a, b) => Number(a.stands === false) - Number(b.stands === false));
    return obstacles.map((obstacle, index) => {
      const isLead = index === 0;
      const alike = obstacles
        .slice(index)
        .filter((other) => other.problem === obstacle.problem || other.stands === false);
      const { remedies, caveats } = recoveryOptions(deploy.failure, undefined, isAllCleared(deploy));

      return {
        ...describe(obstacle, deploy.failure),
        remedies: [...alike.flatMap((each) => each.remedies), ...remedies],
        advice: [...advise(obstacle, deploy.failure), ...(isLead ? caveats : [])].join(' '),
        explains: [
          ...alike.map(({ code, subject }) => ({ code, subject })),
          ...editsBehind(obstacle, deploy.failure.seen),
          ...(isLead ? consequencesOf(deploy) : []),
        ],
        rulesOut: obstacle.stands === false ? [] : [{ runbook: 'finish-upgrade' }],
      };
    });
  },
});

function describe(obstacle: Refused, failure: Attempt): Conclusion {
  const { code, subject, problem, cause, evidence, object, stands } = obstacle;
  const failed = `${failure.revision.number} failed${object ? ` on ${object}` : ''}, because ${problem}.`;
  const isMissing = failure.objects.some(
    ({ name, before, live, problem }) => name === subject && before && !live && !problem,
  );
  const summary =
    stands === false
      ? `${isMissing ? `${subject} is missing. ` : ''}The last deploy did not finish, but what blocked it is gone: revision ${failed}`
      : `${stands ? 'Deploys are blocked: revision' : 'Revision'} ${failed}`;
  return {
    code,
    severity: 'warning',
    subject,
    state: `revision ${failure.revision.number}${stands === false ? ', cleared' : ''}`,
    summary,
    cause,
    evidence: [...evidence, quoteDescription(failure, failure.seen)],
  };
}

function advise({ stands, advice }: Refused, { good, deployer }: Attempt): string[] {
  if (ownsRecord(deployer)) return stands === false ? [] : [advice];
  const again = good ? [] : ['A plain helm install refuses the name now: use helm upgrade --install.'];
  return [stands === false ? 'Deploy again.' : advice, ...again];
}

function isAllCleared({ failure, refused }: RefusedDeploy): boolean {
  return refused.length === failure.errors.length && refused.every(({ stands }) => stands === false);
}

/** An error that nothing explains keeps its own finding. */
function consequencesOf({ failure, refused }: RefusedDeploy): Explained {
  const isExplained = failure.errors.every(
    ({ type, text }) => type !== 'unrecognised' || refused.some(({ error }) => error.text === text),
  );
  const codes = [
    'partly-applied',
    ...(isExplained ? ['upgrade-failed'] : []),
    ...(couldNotCreateHook(failure.revision.description) ? ['hook-failed'] : []),
  ];
  return [...codes.map((code) => ({ code })), ...outagesOf(failure)];
}

/**
 * The hand edits that are the obstacle, or the deletion that cleared it: to put the old object back would block the
 * deploy again. To own a field that cannot change would not help Helm.
 */
function editsBehind({ code, subject, stands, paths = [] }: Refused, seen: Observation): Explained {
  if (code === 'immutable-field' && stands === false) return [{ code: 'live-drift', subject }];
  const drifts = seen.drift.flatMap(({ object: { ref, live }, path }) =>
    path &&
    nameObject(ref, seen) === subject &&
    paths.some((each) => covers(path, each, live) || covers(each, path, live))
      ? [{ code: 'live-drift', subject: `${subject} ${formatPath(path)}` }]
      : [],
  );
  return code === 'immutable-field' && drifts.length > 0
    ? [...drifts, { code: 'ownership-conflict', subject }]
    : drifts;
}
