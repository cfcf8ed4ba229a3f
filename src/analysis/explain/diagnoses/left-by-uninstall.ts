import { commandLine } from '../../../base/words.js';
import { areUninstalled, outlivesPredecessor } from '../../../sources/helm/late-uninstall.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';

/** Only for a revision of Kedge's, which never prunes the one before it as Helm does. */
export function isLeftByUninstall({ release, baseline, objects }: Observation): boolean {
  return outlivesPredecessor(release) && baseline?.runId !== undefined && areUninstalled(objects);
}

export const leftByUninstall = perRelease({
  codes: {
    'left-by-uninstall':
      "The release's objects and history are gone, but a revision that Kedge wrote is still deployed.",
  },
  diagnose(seen) {
    if (!isLeftByUninstall(seen)) return [];
    const { name, namespace, newest } = seen.release;
    return [
      {
        code: 'left-by-uninstall',
        severity: 'critical',
        subject: 'newest revision',
        summary: `Helm lists revision ${newest.number} as deployed, but its objects are gone.`,
        cause: `This happens when a helm uninstall starts before Kedge run ${seen.baseline?.runId} wrote that revision. The cluster does not say who deleted them.`,
        evidence: [`Revision ${newest.number - 1} is gone or uninstalled too, and Kedge removes no earlier revision.`],
        advice: `If the release should be gone, run "${commandLine(['helm', 'uninstall', name, '-n', namespace])}" again. If not, deploy it again.`,
      },
    ];
  },
});
