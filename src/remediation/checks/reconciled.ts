import { z } from 'zod';
import { ownWords } from '../../analysis/explain/controllers/reported-errors.js';
import { KedgeError } from '../../base/errors.js';
import { asSentence, listOf } from '../../base/words.js';
import { dig, type JsonObject, textAt } from '../../model/manifest/json.js';
import { formatLink } from '../../model/manifest/link.js';
import type { Reconciler } from '../../model/release/reconciler.js';
import { errorConditions, REFRESH, trackedResources } from '../../sources/argocd/application.js';
import { failedSyncOf, isSyncing, syncOperationOf, syncVerdictOf } from '../../sources/argocd/syncs.js';
import { firstFailing, readSuppliersIfAllowed } from '../../sources/flux/chart-supply.js';
import { fluxCondition } from '../../sources/flux/status.js';
import { defineCheck } from '../engine/check.js';
import type { TargetReader } from '../engine/target-reader.js';

/** Argo CD compares again right after a sync. What is out of sync after this long will stay so. */
const COMPARES_WITHIN_MS = 30_000;

export const reconciled = defineCheck({
  name: 'reconciled',
  summary:
    "The release's HelmRelease is Ready, or its Application has no failed or outstanding sync. A wait for it ends as soon as the controller reports a failure.",
  parameters: z.strictObject({
    tool: z.enum(['Flux', 'Argo CD']).optional().describe('Only for its description.'),
    requestedAt: z
      .string()
      .optional()
      .describe('The controller must have handled the request that was made at this time.'),
    preview: z
      .string()
      .optional()
      .describe('A digest of what the plan showed would be overwritten, so that its approval covers that.'),
  }),
  describe: ({ tool }) =>
    tool === 'Flux'
      ? 'Flux reports the HelmRelease as Ready'
      : `${tool ?? 'the controller'} has no failed or outstanding sync`,
  async findProblem({ requestedAt }, reader) {
    const reconciler = reader.requireReconciler();
    return (reconciler.tool === 'Flux' ? awaitFlux : awaitArgoCd)(reconciler, requestedAt, reader);
  },
});

/** The engine masks it. */
function failure(message: string): KedgeError {
  return new KedgeError('refused', asSentence(ownWords(message)));
}

function hasHandled(live: JsonObject, requestedAt: string | undefined): boolean {
  // Someone may have asked again since, and the answer to that serves as well.
  const latest = textAt(live, 'metadata', 'annotations', 'reconcile.fluxcd.io/requestedAt');
  return (
    requestedAt === undefined || latest === undefined || textAt(live, 'status', 'lastHandledReconcileAt') === latest
  );
}

async function awaitFlux(
  { object, pausedBy }: Reconciler,
  requestedAt: string | undefined,
  { cluster }: TargetReader,
): Promise<string | undefined> {
  if (pausedBy) throw failure('The HelmRelease is suspended');
  const failed = fluxCondition(object, 'Ready', 'False');
  const working = fluxCondition(object, 'Reconciling', 'True');
  if (!hasHandled(object, requestedAt))
    return working && !failed
      ? `Flux is still reconciling (${working.message})`
      : 'Flux has not finished with the request';
  const stuck = firstFailing(await readSuppliersIfAllowed(cluster, object));
  if (stuck) {
    const reported = fluxCondition(stuck.live, 'Ready', 'False');
    // A chart says that for a moment after its source has been fetched.
    if (stuck.live && (!hasHandled(stuck.live, requestedAt) || reported!.reason === 'NoSourceArtifact'))
      return `Flux has not fetched ${formatLink(stuck.link)} yet`;
    throw failure(`${formatLink(stuck.link)} ${reported ? `says: ${reported.message}` : 'does not exist'}`);
  }
  if (fluxCondition(object, 'Ready', 'True') && !working) return undefined;
  if (!failed || /^(SourceNotReady|ArtifactFailed)$/.test(failed.reason))
    return `Flux is still reconciling (${(failed ?? working)?.message ?? 'not Ready yet'})`;
  const released = /^(Rollback|Uninstall)/.test(failed.reason) ? fluxCondition(object, 'Released', 'False') : undefined;
  throw failure(`Flux says: ${(released ?? failed).message}`);
}

async function awaitArgoCd(
  { object, selfHeal, pausedBy }: Reconciler,
  requestedAt: string | undefined,
  reader: TargetReader,
): Promise<string | undefined> {
  if (dig(object, ...REFRESH)) return 'Argo CD has not compared the Application again yet';
  const operation = syncOperationOf(object);
  if (isSyncing(object))
    return operation?.phase === 'Running' ? 'the sync is running' : 'Argo CD has not begun the sync';
  const error = errorConditions(object).find(({ type }) => type !== 'SyncError');
  if (error) throw failure(`Argo CD says: ${error.message}`);
  const ownSync = Date.parse(operation?.startedAt ?? '') + 1000 > Date.parse(requestedAt ?? '') ? operation : undefined;
  const failed = failedSyncOf(object) ?? (ownSync?.phase === 'Succeeded' ? undefined : ownSync);
  if (failed) throw failure(`The sync failed: ${failed.message}`);
  if (syncVerdictOf(object) === 'Unknown') return "the Application's sync status is Unknown";

  const unsynced = trackedResources(object).filter(({ verdict }) => verdict === 'OutOfSync');
  const differing = unsynced.filter(({ awaitsPruning }) => !awaitsPruning);
  const names = (some: typeof unsynced): string => listOf(some.map(({ ref }) => reader.name(ref)));
  const isDue = !pausedBy && selfHeal;
  if (differing.length > 0 && (ownSync || isDue)) {
    if (Date.now() - Date.parse(ownSync?.finishedAt ?? '') > COMPARES_WITHIN_MS)
      throw failure(`The sync succeeded, but Argo CD still finds ${names(differing)} out of sync`);
    return `Argo CD finds ${names(differing)} out of sync`;
  }
  if (unsynced.length > 0)
    reader.coverage.notes.push(`Argo CD still finds ${names(unsynced)} out of sync, and leaves that as it is.`);
  return undefined;
}
