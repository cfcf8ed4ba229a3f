import { asSentence, formatTime } from '../../../../base/words.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import { type JsonObject, textAt } from '../../../../model/manifest/json.js';
import { formatLink, linkTo } from '../../../../model/manifest/link.js';
import { type FluxCondition, fluxCondition, isSuspended, notReadyOf } from '../../../../sources/flux/status.js';
import { helmReleaseOf } from '../../../../sources/releases/reconcilers.js';
import { PATIENCE_MS } from '../../../health/health.js';
import {
  describeFluxObstacle,
  type FluxObstacle,
  OBSTACLES,
  readFluxObstacle,
} from '../../controllers/flux-obstacles.js';
import { quoteController } from '../../controllers/reported-errors.js';
import { RETRY } from '../../failures/recovery.js';
import { perAnyRelease } from '../../observation/diagnosis.js';
import { type AnyObservation, hasRecords } from '../../observation/observation.js';
import { refusalCodes } from '../../refusals/refusal.js';

interface Surroundings {
  /** The release was asked about by name. */
  isNamed: boolean;
  /** Null when what the HelmRelease refers to may not be read. */
  obstacle?: FluxObstacle | null;
}

type Reading = Pick<Conclusion, 'cause' | 'evidence' | 'remedies' | 'advice' | 'explains' | 'follows'>;

/** These say why the newest revision failed. That Flux has given up on it is then their evidence. */
const CAUSES_OF_FAILURE = [
  ...Object.keys(refusalCodes),
  ...['workload-failing', 'hook-failed', 'hook-blocked', 'removed-api', 'force-replace', 'record-too-large'],
].map((code) => ({ code }));

export const helmReleaseNotReady = perAnyRelease({
  codes: {
    'helmrelease-not-ready':
      'Flux cannot deploy a HelmRelease: its source, chart, values or a dependency is missing, Helm fails, or its retries are used up.',
  },
  async observe({ release }, { reader, optional, scope }): Promise<Surroundings> {
    const helmRelease = helmReleaseOf(release);
    const kind = OBSTACLES[fluxCondition(helmRelease, 'Ready', 'False')?.reason ?? ''];
    if (!helmRelease || !kind) return { isNamed: scope.single };
    const reading = readFluxObstacle(reader, helmRelease, kind).then((obstacle) => ({ obstacle }));
    const read = await optional.read(reading, 'get what a HelmRelease refers to', 'say what Flux waits for');
    return { isNamed: scope.single, obstacle: read ? read.obstacle : null };
  },
  diagnose(seen, { isNamed, obstacle }): Conclusion[] {
    const helmRelease = helmReleaseOf(seen.release);
    if (!helmRelease) return [];
    const subject = formatLink(linkTo(helmRelease));
    const failed = notReadyOf(helmRelease);
    const finding = { code: 'helmrelease-not-ready', severity: 'warning', subject } as const;
    if (!failed) {
      const isNew =
        seen.now.getTime() - Date.parse(textAt(helmRelease, 'metadata', 'creationTimestamp') ?? '') < PATIENCE_MS;
      return hasRecords(seen) || isSuspended(helmRelease) || (isNew && !isNamed)
        ? []
        : [{ ...finding, ...notStarted(helmRelease) }];
    }
    const reading = Object.hasOwn(OBSTACLES, failed.reason)
      ? beforeHelm(failed, obstacle, seen)
      : inHelm(helmRelease, failed, seen);
    const isInstalled = seen.release.history.some(({ status }) => status === 'deployed' || status === 'superseded');
    const verb = fluxCondition(helmRelease, 'Stalled', 'True') ? 'has stopped trying to' : 'cannot';
    return [
      {
        ...finding,
        ...reading,
        state: `${OBSTACLES[failed.reason] ?? 'helm'} ${textAt(helmRelease, 'status', 'lastAttemptedRevision')}`,
        summary: isInstalled
          ? `Changes in Git are not deployed: Flux ${verb} upgrade the release.`
          : `The release is not installed: Flux ${verb} install it.`,
        evidence: [...reading.evidence, `${subject} is not Ready (${failed.reason}).`],
      },
    ];
  },
});

function notStarted(helmRelease: JsonObject): Pick<Conclusion, 'summary' | 'cause' | 'evidence' | 'advice'> {
  const summary = 'The release is not installed: its HelmRelease has no Helm record.';
  if (fluxCondition(helmRelease, 'Ready', 'True'))
    return {
      summary,
      cause: 'Flux last reported it as Ready, so the record has been deleted since.',
      evidence: [],
      advice: 'Flux installs it again at its next reconcile.',
    };
  return {
    summary,
    cause: 'Flux has reported neither success nor failure for it.',
    evidence: [`It was created at ${formatTime(textAt(helmRelease, 'metadata', 'creationTimestamp'))}.`],
    advice: 'If this does not change, check that helm-controller runs, and watches this namespace.',
  };
}

function beforeHelm(
  failed: FluxCondition,
  obstacle: FluxObstacle | undefined | null,
  { masker }: AnyObservation,
): Reading {
  const own = `Flux says: ${quoteController(failed.message, masker)}`;
  if (obstacle) {
    const { cause, reports, advice } = describeFluxObstacle(obstacle);
    const evidence = [reports ? `${reports.name} says: ${quoteController(reports.message, masker)}` : own];
    return { cause, evidence, advice, follows: obstacle.kind === 'source' ? [{ code: 'source-mismatch' }] : [] };
  }
  const what = { source: 'get the chart', values: 'read the values', dependency: 'confirm that a dependency is ready' }[
    OBSTACLES[failed.reason]!
  ];
  return obstacle === null
    ? {
        cause: `Flux could not ${what}.`,
        evidence: [own],
        advice: 'Fix the error that Flux reports. Flux keeps trying.',
      }
    : {
        cause: `When Flux last tried, it could not ${what}. What the HelmRelease refers to exists now, and reports no failure.`,
        evidence: [own],
        remedies: [RETRY],
      };
}

function inHelm(helmRelease: JsonObject, failed: FluxCondition, seen: AnyObservation): Reading {
  // After a rollback, Ready tells only of that.
  const { message } =
    fluxCondition(helmRelease, 'TestSuccess', 'False') ?? fluxCondition(helmRelease, 'Released', 'False') ?? failed;
  const isOfHelm = /^(Install|Upgrade|Test|Rollback|Uninstall)/.test(failed.reason);
  const said = quoteController(
    (isOfHelm ? message : failed.message).replace(/ for release \S+ with chart (\S+):/, ' for chart $1:'),
    seen.masker,
  );
  const stalled = fluxCondition(helmRelease, 'Stalled', 'True');
  const remediated = fluxCondition(helmRelease, 'Remediated', 'True');
  const undone =
    remediated && (remediated.reason.startsWith('Rollback') ? 'rolled the release back' : 'uninstalled the release');
  const isRendering = /execution error at|template: |parse error|values don't meet/.test(message);
  return {
    cause: asSentence(said),
    evidence: [
      ...(undone ? [`Flux then ${undone}.`] : []),
      ...(isSuspended(helmRelease)
        ? []
        : [
            stalled
              ? `Flux says: ${quoteController(stalled.message, seen.masker)}. It tries again only when the chart or its values change, or when you run reconcile.`
              : 'Flux keeps trying.',
          ]),
    ],
    remedies: stalled && !isRendering ? [RETRY] : [],
    advice:
      stalled && !isRendering
        ? 'Trying again helps only if the cause was outside Git and has been fixed. Otherwise fix the chart or its values in Git.'
        : 'Fix the problem in the error message, in Git.',
    explains: isOfHelm ? ['rolled-back', 'upgrade-failed', 'partly-applied'].map((code) => ({ code })) : [],
    follows: isOfHelm && /^(failed|pending-)/.test(seen.release.newest.status) ? CAUSES_OF_FAILURE : [],
  };
}
