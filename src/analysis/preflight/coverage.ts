import { groupBy } from '../../base/collections.js';
import { describeError } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import type { Deploy } from './deploy.js';
import type { DryRun } from './dry-run.js';
import type { Rehearsal } from './rehearsal.js';

/** What could not be read or tried, and so leaves the verdict open. */
export function uncheckedIn({ deploy: { targets, masker, release }, dryRuns }: Rehearsal): string[] {
  const label = `${release.namespace}/${release.name}`;
  const unread = targets.flatMap(({ problem, unserved }) =>
    problem && !unserved ? [`${label}: ${masker.text(describeError(problem))}`] : [],
  );
  const untested = groupBy(
    dryRuns.filter((each) => each.untested),
    (each) => masker.text(describeError(each.untested)),
  );
  return [
    ...unread,
    ...[...untested].map(
      ([reason, group]) => `No dry run for ${namesOf(group)}, so Kedge could check only by reading. ${reason}`,
    ),
  ];
}

/** What was judged, and what no dry run can judge. */
export function describeCoverage(rehearsal: Rehearsal): string[] {
  const { deploy, dryRuns, hookRuns } = rehearsal;
  const awaiting = groupBy(
    [...dryRuns, ...hookRuns].filter(({ awaits }) => awaits),
    ({ awaits }) => awaits,
  );
  const hooks = deploy.hooks.flatMap((hook) => {
    const problem = hook.problem ?? hookRuns.find(({ target }) => target === hook)?.untested;
    return problem && !hook.unserved ? [{ name: hook.name, problem }] : [];
  });
  return [
    describeDeploy(deploy),
    ...[...awaiting].map(
      ([awaited, group]) => `The API server cannot check ${namesOf(group)} until the deploy has written ${awaited}.`,
    ),
    ...hooks
      .slice(0, 1)
      .map(({ problem }) => `No dry run for hook ${listOf(hooks.map(({ name }) => name))}. ${describeError(problem)}`),
    describeUnknowable(rehearsal),
  ];
}

function describeDeploy({ seen, serverSide, force, forcesConflicts, release, source }: Deploy): string {
  if (!seen)
    return `${release.namespace}/${release.name} has no deployed revision, so Kedge checked it as a first install, with server-side apply as in Helm 4.`;
  const side = serverSide ? 'server-side' : 'client-side';
  const method = force ? 'forced' : side;
  const to = seen.candidate
    ? source
    : 'the same manifest. To check a new manifest, use the kedge CLI in a terminal, as kedge help preflight shows';
  return `Checked as a ${method} upgrade${forcesConflicts ? ' by Flux' : ''} from revision ${seen.baseline!.number} to ${to}.`;
}

function describeUnknowable({ deploy, pods }: Rehearsal): string {
  const starting = pods.filter(({ starts }) => starts !== 'never');
  const open = [
    starting.length > 0 && 'whether new pods can pull their images, find free room on a node, and keep running',
    starting.some(({ hook }) => hook) && 'whether the hooks succeed',
    deploy.rendered && "the size of the new chart's own files",
    deploy.seen && 'whether the release works now (run explain for that)',
  ];
  return `Not checked: ${open.filter(Boolean).join('; ')}.`;
}

function namesOf(dryRuns: readonly DryRun[]): string {
  return listOf(dryRuns.map(({ target }) => target.name));
}
