import { commandLine, listOf } from '../../../../base/words.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import { isPending } from '../../../../sources/helm/record-ref.js';
import { answeredAs } from '../../../../sources/helm/state-errors.js';
import { perRelease } from '../../observation/diagnosis.js';
import type { Observation } from '../../observation/observation.js';

export const recordStatus = perRelease({
  codes: {
    'no-deployed-revision': 'No revision is marked deployed, and no failure or uninstall accounts for that.',
    'several-deployed': 'More than one revision is marked deployed. Helm goes by the newest.',
  },
  diagnose: (seen) => [...noneDeployed(seen), ...severalDeployed(seen)],
});

function noneDeployed({ release, pastedError }: Observation): Conclusion[] {
  const { name, namespace, newest, history, baseline } = release;
  const { number, status } = newest;
  if (isPending(status) || status.startsWith('uninstall') || history.some((ref) => ref.status === 'deployed'))
    return [];
  const answers = answeredAs(pastedError, 'no-deployed-releases');
  if (status === 'failed' && answers.length === 0) return [];
  const rollback = `"${commandLine(['helm', 'rollback', name, number, '-n', namespace])}"`;
  const common = {
    code: 'no-deployed-revision',
    subject: 'newest revision',
    evidence: [
      `${listOf(history.slice(-5).map((ref) => `revision ${ref.number} is ${ref.status || 'unlabelled'}`))}.`.replace(
        /^r/,
        'R',
      ),
    ],
    answers,
  };
  if (!baseline) {
    return [
      {
        ...common,
        severity: 'warning',
        summary: 'Helm refuses to upgrade, because no revision is deployed.',
        cause: `Revision ${number} has a status that Helm cannot start from. The record was edited, or written by another tool.`,
        advice: `If revision ${number} is what should run, ${rollback} applies it as a new, deployed revision.`,
      },
    ];
  }
  return [
    {
      ...common,
      severity: answers.length > 0 ? 'warning' : 'info',
      summary: `No revision is marked deployed: the newest is ${status}.`,
      cause:
        status === 'failed'
          ? 'Helm before 3.2.1 refuses to upgrade from a failed revision. A later Helm accepts this release as it is now.'
          : "The deployed revision's record was deleted, or Helm was killed between two writes. The live objects may be newer than this record.",
      advice: `Deploy with helm upgrade, which starts from revision ${number}. If it still refuses, check its version, namespace and cluster.`,
    },
  ];
}

/** Helm 3 and 4 supersede only the revision that they upgrade from, so the older mark stays until a rollback. */
function severalDeployed({ release }: Observation): Conclusion[] {
  const deployed = release.history.filter(({ status }) => status === 'deployed').map(({ number }) => number);
  if (deployed.length < 2) return [];
  return [
    {
      code: 'several-deployed',
      severity: 'info',
      subject: 'history',
      summary: `Revisions ${listOf(deployed)} are all marked deployed. Helm and Kedge use revision ${deployed.at(-1)}.`,
      cause: 'Two deploys overlapped, or Helm could not update the older record.',
      evidence: [],
      advice: 'Upgrades still work. The next helm rollback marks the older ones superseded.',
    },
  ];
}
