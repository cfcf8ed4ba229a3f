import { KedgeError } from '../../base/errors.js';
import { managersOf } from '../../model/field-ownership/managed-fields.js';
import { isController } from '../../model/field-ownership/managers.js';
import { startsWith } from '../../model/manifest/field-path.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { identityOf } from '../../model/manifest/object-ref.js';
import { ownershipMarks } from '../../model/release/marks.js';
import { ARGOCD_MANAGER } from '../../model/release/tracking.js';
import {
  applicationReconciler,
  errorConditions,
  refOfResource,
  type TrackedResource,
  trackedResources,
} from '../../sources/argocd/application.js';
import { failedSyncOf, hasNewCommit, isSyncing, syncOperationOf, syncVerdictOf } from '../../sources/argocd/syncs.js';
import type { LiveObject } from '../../sources/helm/live-objects.js';
import { editedField } from './excuses.js';
import type { Drift } from './judge.js';

const HELM_MARKS = ownershipMarks({ namespace: '', name: '' }).map(({ path }) => path);

/** Kedge compares with the last sync, and Argo CD with Git. This gives one object's drift in the light of both. */
export type SyncJudge = (object: LiveObject, compared: Drift[]) => Drift[];

export function syncJudgeFor(application: JsonObject): SyncJudge {
  const resources = new Map(trackedResources(application).map((each) => [identityOf(each.ref), each]));
  const comparedAt = Date.parse(textAt(application, 'status', 'reconciledAt') ?? '');
  const isUnfinished = isSyncing(application) || !!failedSyncOf(application);
  const isBehind = isUnfinished || hasNewCommit(application);
  const synced = (syncOperationOf(application)?.results ?? []).filter(({ status }) => status === 'Synced');
  const hasExisted = new Set(synced.map((result) => identityOf(refOfResource(result))));
  const { ignores } = applicationReconciler(application);
  // What only Kedge sets aside, such as an autoscaler's count, still makes the object OutOfSync.
  const isSeenByArgoCd = (drift: Drift): boolean => drift.nextUpgrade !== 'keep' && !ignores(editedField(drift));
  return (object, compared) => {
    const resource = resources.get(identityOf(object.recorded.ref))!;
    const verdict = (words: string): Drift => outOfSync(object, words);
    if (resource.awaitsPruning) return object.live ? [verdict('is no longer in Git, and has not been pruned')] : [];
    if (!object.live)
      return isBehind && !hasExisted.has(identityOf(resource.ref))
        ? [verdict('is in Git, and not in the cluster')]
        : compared;
    const drifts = compared.map((drift) => withAgreement(drift, resource, comparedAt));
    if (resource.verdict !== 'OutOfSync') return drifts;
    if (object.unknownBody)
      return [
        {
          ...verdict(`is OutOfSync in Argo CD. Kedge cannot name the fields: ${object.unknownBody}`),
          ...lastEditor(object.live),
        },
      ];
    const isExplained = !isUnfinished && compared.some(isSeenByArgoCd);
    const words = isBehind
      ? 'differs from what Git has now'
      : 'is OutOfSync in Argo CD, but Kedge sees no edit since the last sync that explains it';
    return isExplained ? drifts : [...drifts, verdict(words)];
  };
}

function outOfSync(object: LiveObject, verdict: string): Drift {
  return { object, path: null, change: 'out-of-sync', verdict, by: null, at: null, nextUpgrade: 'revert' };
}

/** An edit that Git has caught up with needs no sync, so the copy on the object stays as it was. */
function withAgreement(drift: Drift, { verdict }: TrackedResource, comparedAt: number): Drift {
  const { path, ignored, nextUpgrade, at, live } = drift;
  if (ignored || !path) return drift;
  if (HELM_MARKS.some((mark) => startsWith(path, mark))) return { ...drift, ignored: "Helm's ownership mark" };
  const isAccepted = verdict === 'Synced' && nextUpgrade !== 'keep' && live !== 0 && comparedAt > Date.parse(at ?? '');
  return isAccepted
    ? {
        ...drift,
        isExcused: true,
        ignored: 'Argo CD has since found the object in sync, so Git has this value or a rule ignores it',
      }
    : drift;
}

/** Without a body, the most that the cluster shows is who else has written since Argo CD did. */
function lastEditor(live: JsonObject): Pick<Drift, 'by' | 'at'> {
  const [latest] = managersOf(live)
    .filter(
      ({ manager, subresource, time }) =>
        time && subresource !== 'status' && (manager === ARGOCD_MANAGER || !isController(manager, live)),
    )
    .toSorted(
      (a, b) =>
        b.time!.localeCompare(a.time!) || Number(a.manager === ARGOCD_MANAGER) - Number(b.manager === ARGOCD_MANAGER),
    );
  return latest && latest.manager !== ARGOCD_MANAGER
    ? { by: latest.manager, at: latest.time! }
    : { by: null, at: null };
}

/** Set while Argo CD has no verdict, so that nothing shows whether the objects match Git. */
export function lackOfVerdict(application: JsonObject): KedgeError | undefined {
  if (/^(Synced|OutOfSync)$/.test(syncVerdictOf(application))) return undefined;
  const why = errorConditions(application).length > 0 ? 'cannot compare' : 'has not yet compared';
  return new KedgeError('not-found', `Argo CD ${why} this Application with Git.`, { hint: 'Run explain on it.' });
}
