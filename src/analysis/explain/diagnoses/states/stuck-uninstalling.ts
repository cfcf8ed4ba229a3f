import { commandLine, formatTime, listOf } from '../../../../base/words.js';

import { formatObject } from '../../../../model/manifest/object-ref.js';
import { type Deployer, describeDeployer, detectDeployer, ownsRecord } from '../../../../sources/helm/deployer.js';
import { answeredAs } from '../../../../sources/helm/state-errors.js';
import { type LiveObject, readLive } from '../../../../sources/helm/live-objects.js';
import type { Revision } from '../../../../sources/helm/revision.js';
import { isTerminating } from '../../../health/workload.js';
import { perRelease } from '../../observation/diagnosis.js';
import type { Observation } from '../../observation/observation.js';
import { adviseOnHeld, describeHeld } from '../../states/finalizers.js';
import { type HookRun, observeHookRuns } from '../../states/hook-runs.js';
import { describeFate, problemEvidence } from '../../states/hook-words.js';

export interface Uninstall {
  revision: Revision;
  objects: LiveObject[];
  runs: HookRun[];
}

export const stuckUninstalling = perRelease({
  codes: { 'stuck-uninstalling': 'An uninstall began and has not finished, so Helm refuses to install or upgrade.' },
  async observe(seen, observer): Promise<Uninstall | undefined> {
    const { newest, namespace } = seen.release;
    const parsed = seen.history.at(-1);
    if (newest.status !== 'uninstalling' || parsed?.revision.number !== newest.number) return undefined;
    const [objects, runs] = await Promise.all([
      readLive(observer.cluster, namespace, parsed.objects),
      observeHookRuns(parsed.revision, seen, observer),
    ]);
    return { revision: parsed.revision, objects, runs };
  },
  diagnose(seen, uninstall) {
    if (!uninstall) return [];
    const { release } = seen;
    const { revision, objects, runs } = uninstall;
    const deployer = detectDeployer(release, objects);
    const hook = runs.find(({ isLast, health }) => isLast && health?.state !== 'ready');
    const held = objects.filter(({ live }) => live && isTerminating(live));
    const refused = release.baseline ? 'a new install' : 'to install or upgrade';
    return [
      {
        code: 'stuck-uninstalling',
        severity: 'warning',
        subject: 'newest revision',
        summary: `An uninstall has not finished. Helm refuses ${refused} while revision ${revision.number} is uninstalling.`,
        cause: describeCause(
          hook,
          held.map((object) => nameOf(object, seen)),
        ),
        evidence: [
          `The uninstall began at ${formatTime(revision.deletedAt)}.`,
          ...(hook ? problemEvidence(hook) : []),
          ...held.map((object) => describeHeld(nameOf(object, seen), object.live!)),
          ...describeObjects(objects, seen),
        ],
        remedies:
          ownsRecord(deployer) || held.length > 0
            ? []
            : [{ runbook: 'cancel-uninstall', inputs: {}, label: 'Cancel the uninstall' }],
        advice: advise(seen, deployer, held),
        explains: [{ code: 'live-drift' }],
        answers: answeredAs(
          seen.pastedError,
          'no-deployed-releases',
          'name-in-use',
          'uninstall-failed',
          'timeout',
          'hook',
        ),
      },
    ];
  },
});

function nameOf({ ref }: LiveObject, { release }: Observation): string {
  return formatObject(ref, release.namespace);
}

function describeCause(hook: HookRun | undefined, held: readonly string[]): string {
  if (held.length > 0) return `Helm has asked to delete ${listOf(held)}, but that has not finished.`;
  if (hook) return `The uninstall reached the ${hook.event} hook ${hook.name}, which ${describeFate(hook)}.`;
  return 'Helm is still running, was killed, or was not allowed to delete an object. The record does not say which.';
}

function describeObjects(objects: readonly LiveObject[], seen: Observation): string[] {
  const groups = {
    'Still there': objects.filter(({ live }) => live && !isTerminating(live)),
    'Already deleted': objects.filter(({ live, problem }) => !live && !problem),
    'Could not be read': objects.filter(({ problem }) => problem),
  };
  return Object.entries(groups).flatMap(([heading, some]) =>
    some.length > 0
      ? [
          `${heading}: ${listOf(
            some.map((object) => nameOf(object, seen)),
            20,
          )}.`,
        ]
      : [],
  );
}

function advise({ release }: Observation, deployer: Deployer, held: readonly LiveObject[]): string {
  const finish = commandLine(['helm', 'uninstall', release.name, '-n', release.storageNamespace, '--no-hooks']);
  return [
    'First make sure that the uninstall is not still running.',
    held.length > 0 && 'A deletion cannot be undone.',
    adviseOnHeld(held.map(({ live }) => live!)),
    ownsRecord(deployer) &&
      `The release is deployed by ${describeDeployer(deployer)}, so Kedge does not edit its record.`,
    `To remove the release, run "${finish}", which skips the hooks. You can then install it again.`,
  ]
    .filter(Boolean)
    .join(' ');
}
