import { firstLines } from '../../base/words.js';
import { dig, listAt, same } from '../../model/manifest/json.js';
import { automationOf } from '../../sources/argocd/application.js';
import {
  describeCommits,
  failedSyncOf,
  hasNewCommit,
  syncVerdictOf,
  wantedCommits,
} from '../../sources/argocd/syncs.js';
import { applicationOf, helmReleaseOf } from '../../sources/releases/reconcilers.js';
import { type DriftEntry, nameDrift, toDriftEntry } from './drift-report.js';
import { describeChange } from './drift-words.js';
import type { AnyScan } from './scan.js';

const EDITS_SHOWN = 20;

/** What the controller of a paused release does once the pause is lifted. `newChart` is one that waits for Flux. */
export function describeResumption(scan: AnyScan, newChart?: string): string[] {
  const waiting = waitingDeploy(scan, newChart);
  const lead = 'Once it is unpaused, ';
  return [
    ...(waiting ? [`${lead}${scan.release.reconciler!.tool} ${waiting}.`] : []),
    ...describeOverwrites(scan, waiting !== undefined, lead),
  ];
}

/** The live edits that the controller overwrites when it next looks, or with `deploys`, in the deploy that it then makes. */
export function describeOverwrites(scan: AnyScan, deploys: boolean, lead: string = ''): string[] {
  const { tool, deploy } = scan.release.reconciler!;
  // A deploy overwrites also what a rule has the controller overlook.
  const entries = [...scan.drift, ...scan.ignored.filter(({ isExcused }) => isExcused && deploys)]
    .map((drift) => toDriftEntry(drift, scan))
    .filter(({ nextUpgrade }) => nextUpgrade === 'revert');
  const line = (entry: DriftEntry): string => {
    const what = `${nameDrift(entry)} ${describeChange(entry)}`;
    if (entry.verdict && !entry.by) return `${what}.`;
    const when = deploys || entry.controller?.selfHeals ? lead : `Only at its next ${deploy}, `;
    return `${when}${tool} ${entry.reason ? 'may overwrite' : 'overwrites'} this: ${what}.`;
  };
  const unchecked = scan.objects.length > 0 || scan.release.history.length > 0 ? scan.unreadable : [];
  return [
    ...firstLines(entries.map(line), EDITS_SHOWN),
    ...(entries.length + scan.unreadable.length === 0 && scan.objects.length > 0
      ? [`Kedge found no live edit that ${tool} would overwrite.`]
      : []),
    ...firstLines(
      unchecked.map(({ problem }) => `Not checked for live edits: ${problem.message}`),
      3,
    ),
  ];
}

/** The deploy that is due, in words that follow the controller's name. */
export function waitingDeploy({ release, baseline }: AnyScan, newChart: string | undefined): string | undefined {
  const [application, helmRelease] = [applicationOf(release), helmReleaseOf(release)];
  if (application) {
    const syncs =
      automationOf(application) &&
      hasNewCommit(application) &&
      syncVerdictOf(application) === 'OutOfSync' &&
      !failedSyncOf(application);
    return syncs ? `syncs ${describeCommits(wantedCommits(application))}` : undefined;
  }
  if (!baseline) return 'tries to install the release';
  if (newChart && newChart !== baseline.chart.version) return `upgrades to chart ${newChart}`;
  const isInline = listAt(helmRelease, 'spec', 'valuesFrom').length === 0;
  return isInline && !same(dig(helmRelease, 'spec', 'values') ?? {}, baseline.values)
    ? "upgrades to the HelmRelease's values, which differ from the deployed ones"
    : undefined;
}
