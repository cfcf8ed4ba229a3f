import { unique } from '../../../../base/collections.js';
import { count, firstLines, formatTime } from '../../../../base/words.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import { type JsonObject, textAt } from '../../../../model/manifest/json.js';
import { errorConditions, trackedResources } from '../../../../sources/argocd/application.js';
import {
  describeCommits,
  describeLastSyncs,
  hasNewCommit,
  isSyncing,
  syncOperationOf,
  syncVerdictOf,
  wantedCommits,
} from '../../../../sources/argocd/syncs.js';
import { applicationOf } from '../../../../sources/releases/reconcilers.js';
import { driftRemedies } from '../../../drift/drift-remedies.js';
import { toDriftEntry } from '../../../drift/drift-report.js';
import { describeChange, describeNextUpgrade, describeWriter } from '../../../drift/drift-words.js';
import { DEADLINE_MS } from '../../../health/health.js';
import { quoteController } from '../../controllers/reported-errors.js';
import { perAnyRelease } from '../../observation/diagnosis.js';
import type { AnyObservation } from '../../observation/observation.js';

const OBJECTS_SHOWN = 10;

export const applicationState = perAnyRelease({
  codes: {
    'application-error':
      'Argo CD cannot compare an Application with Git, or will not sync it: its source does not render, or its spec is not valid.',
    'out-of-sync':
      'Argo CD finds objects out of sync with Git, and no live edit that Kedge can name accounts for that.',
    'application-degraded': 'Argo CD reports an Application as Degraded, and no other finding says why.',
  },
  diagnose(seen) {
    const application = applicationOf(seen.release);
    return application ? [errorOf, outOfSync, degraded].flatMap((find) => find(application, seen) ?? []) : [];
  },
});

function errorOf(application: JsonObject, { masker }: AnyObservation): Conclusion | undefined {
  const errors = errorConditions(application);
  const isCompared = syncVerdictOf(application) !== 'Unknown';
  if (errors.length === 0 && isCompared) return undefined;
  const said = errors.map(({ type, message }) => `${quoteController(message, masker)} (${type})`);
  return {
    code: 'application-error',
    severity: 'warning',
    subject: 'Application',
    state: errors
      .map(({ type }) => type)
      .sort()
      .join(),
    summary: `Changes in Git are not deployed: Argo CD ${isCompared ? 'will not sync the Application' : 'cannot work out the desired state from Git'}.`,
    cause: said[0] ? `${said[0]}.` : 'Argo CD has reported no sync status for it.',
    evidence: [...said.slice(1, 4), ...describeLastSyncs(application)],
    advice: said[0]
      ? 'Fix the problem in the error message. Argo CD looks again within minutes, or at once if you run reconcile.'
      : "If this does not change, check that Argo CD's application controller runs, and watches this namespace.",
  };
}

function outOfSync(application: JsonObject, seen: AnyObservation): Conclusion | undefined {
  const entries = seen.drift.filter(({ change }) => change === 'out-of-sync').map((drift) => toDriftEntry(drift, seen));
  const began = Date.parse(syncOperationOf(application)?.startedAt ?? '');
  const isOverdue = isSyncing(application) && seen.now.getTime() - began > DEADLINE_MS;
  if (entries.length === 0 && !isOverdue) return undefined;
  const wanted = describeCommits(wantedCommits(application));
  // Where someone else has written to each of the objects, the new commit may have nothing to do with it.
  const isBehind = hasNewCommit(application) && entries.some(({ by }) => !by);
  const onlyPruning =
    entries.length <= trackedResources(application).filter(({ awaitsPruning }) => awaitsPruning).length;
  const running = `A sync has been running since ${formatTime(began)}. Argo CD says: ${quoteController(syncOperationOf(application)?.message ?? '', seen.masker)}`;
  return {
    code: 'out-of-sync',
    severity: isSyncing(application) && !isOverdue ? 'info' : 'warning',
    subject: 'Application',
    state: entries.map(({ object }) => object).join(', '),
    summary: isBehind
      ? `Git has changes that are not deployed: the last sync was not of ${wanted}.`
      : entries.length > 0
        ? `Argo CD finds ${count(entries.length, 'object')} out of sync with ${wanted}.`
        : `The sync of ${wanted} has not finished.`,
    cause: isOverdue ? running : unique(entries.map(describeNextUpgrade)).join(' '),
    evidence: [
      ...firstLines(
        entries.map((entry) => `${entry.object} ${describeChange(entry)}. ${describeWriter(entry)}`.trim()),
        OBJECTS_SHOWN,
      ),
      ...describeLastSyncs(application),
    ],
    remedies: onlyPruning || !entries[0] ? [] : driftRemedies(entries[0], seen.deployer, seen.release.newest.status),
    advice:
      onlyPruning && !isOverdue
        ? 'If they should be deleted, run reconcile with prune=true.'
        : `To see the fields: argocd app diff ${seen.release.name}`,
    follows: isOverdue ? [{ code: 'workload-failing' }] : [],
  };
}

function degraded(application: JsonObject, { masker, release }: AnyObservation): Conclusion | undefined {
  const health = (key: string): string | undefined => textAt(application, 'status', 'health', key);
  if (health('status') !== 'Degraded') return undefined;
  return {
    code: 'application-degraded',
    severity: 'warning',
    subject: 'Application',
    summary: 'Argo CD reports the Application as Degraded.',
    cause: health('message')
      ? quoteController(health('message')!, masker)
      : 'The cluster does not show which object is degraded.',
    evidence: [],
    advice: `Argo CD also checks the health of custom resources, and Kedge does not. To find the object: argocd app get ${release.name}`,
    follows: [{ code: 'workload-failing' }],
  };
}
