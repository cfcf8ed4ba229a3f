import { quoteMessage } from '../../analysis/health/quote.js';
import { KedgeError } from '../../base/errors.js';
import type { Block } from '../../model/view/view.js';
import { isPending } from '../../sources/helm/record-ref.js';
import { errorOf, hasFailed } from '../../sources/helm/recorded-error.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';
import type { DeployCheck } from './deploy-check.js';
import { announceDeploy } from './deploy-thread.js';
import { failedDeployView, lastSymptomsView, pastErrorView } from './deploy-views.js';
import { explainDeploy } from './explain-deploy.js';
import { announcementDelay, type FailedDeploy, failureCandidates } from './failed-deploys.js';
import { withHandled } from './release-progress.js';
import { isRestored, maskerSince, readRevision, retryDigestOf } from './watched-release.js';

/** Announces the revisions that Helm gave up. It gives a pause if one of them is not due yet. */
export async function checkFailures(check: DeployCheck): Promise<number | undefined> {
  const { watched, since } = check.subject;
  for (const deploy of failureCandidates(watched.history, check.progress, since)) {
    const leftMs = announcementDelay(deploy, watched.history) - check.ageOf({ uid: deploy.uid, status: 'ended' });
    if (leftMs > 0) return leftMs;
    await handleFailure(check, deploy);
  }
  // What is left of the others has finished well.
  const isOpen = (uid: string): boolean => watched.history.some((ref) => ref.uid === uid && isPending(ref.status));
  check.update({ unfinished: check.progress.unfinished.filter(({ uid }) => isOpen(uid)) });
  return undefined;
}

async function handleFailure(check: DeployCheck, deploy: FailedDeploy): Promise<void> {
  const { watched } = check.subject;
  const { uid, number, ref, seen } = deploy;
  const release = watched.named?.recorded;
  const read = ref && (await readRevision(release!.cluster, ref));
  const parsed = read instanceof KedgeError ? undefined : read;
  check.update({ handled: withHandled(check.progress, uid, watched.history) });
  if (ref?.status === 'superseded' && seen?.status !== 'failed' && !(parsed && hasFailed(parsed.revision))) return;
  if (ref) check.markJudged(ref);
  if (parsed && (parsed.revision.runId || isRestored(parsed.revision))) return;

  // Flux can install, fail and uninstall before its record is read.
  const unread = seen?.retryDigest ?? (seen?.isByFlux ? (check.progress.announced?.retryDigest ?? 'flux') : undefined);
  const retryDigest = parsed ? retryDigestOf(release!, parsed.revision) : unread;
  await announceDeploy(check, 'failed', { uid, number, retryDigest }, async () => [
    ...failedDeployView(watched.address, deploy, watched.history),
    ...(await explainFailure(check, deploy, parsed)),
  ]);
}

async function explainFailure(
  check: DeployCheck,
  deploy: FailedDeploy,
  parsed: ParsedRevision | undefined,
): Promise<Block[]> {
  const { address, named, history } = check.subject.watched;
  const [previous, newest] = [history.at(-2), history.at(-1)];
  // Of a release without a record, only a HelmRelease is left.
  if (named && deploy.ref === newest) return explainDeploy(check, {});
  if (!parsed) return [...lastSymptomsView(deploy), ...pastErrorView(address, undefined)];

  const { cluster } = named!;
  const next = deploy.ref === previous && previous?.status === 'failed' && (await readRevision(cluster, newest!));
  const isUndone =
    next &&
    !(next instanceof KedgeError) &&
    newest?.status === 'deployed' &&
    next.revision.description.startsWith('Rollback to ');
  if (isUndone) {
    const explanation = await explainDeploy(check, { pastedError: parsed.revision.description });
    return [...lastSymptomsView(deploy), ...explanation];
  }
  const masker = await maskerSince(named!.recorded!, deploy.ref!);
  return [...lastSymptomsView(deploy), ...pastErrorView(address, quoteMessage(masker, errorOf(parsed.revision)))];
}
