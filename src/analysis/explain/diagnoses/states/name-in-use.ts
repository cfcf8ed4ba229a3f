import { formatTime } from '../../../../base/words.js';
import { ownsRecord } from '../../../../sources/helm/deployer.js';
import { answeredAs } from '../../../../sources/helm/state-errors.js';
import { perRelease } from '../../observation/diagnosis.js';

const IN_TERRAFORM = 'In Terraform, import the release into the state, or set upgrade_install = true.';

export const nameInUse = perRelease({
  codes: { 'name-in-use': 'helm install refused the name, because a release that failed or is deployed has it.' },
  diagnose({ release, history, deployer, pastedError }) {
    const { newest, label } = release;
    const answers = answeredAs(pastedError, 'name-in-use');
    // A release in any other state has a finding of its own.
    if (answers.length === 0 || !['deployed', 'failed', 'superseded'].includes(newest.status)) return [];
    const hasOnlyFailed =
      release.history[0]!.number === 1 && release.history.every(({ status }) => status === 'failed');
    const last = history.at(-1)?.revision;
    const deploy = `Deploy with helm upgrade --install, which works on this release as it is. ${IN_TERRAFORM}`;
    return [
      {
        code: 'name-in-use',
        severity: 'warning',
        subject: 'name',
        summary: hasOnlyFailed
          ? 'helm install is refused, because an earlier install failed and its record still uses the name.'
          : `helm install is refused, because release ${label} already exists.`,
        cause: hasOnlyFailed
          ? 'Helm keeps the record of a failed install. A tool that does not know of that record, such as Terraform, tries to install again.'
          : 'helm install only creates a release. Whatever ran it does not know of this one, as when a Terraform state was lost.',
        evidence: [
          `Revision ${newest.number} is ${newest.status}${last ? `: chart ${last.chart.name} ${last.chart.version}, of ${formatTime(last.deployedAt)}` : ''}.`,
        ],
        remedies:
          hasOnlyFailed && !ownsRecord(deployer)
            ? [{ runbook: 'clear-failed-install', inputs: {}, label: 'Clear the failed install' }]
            : [],
        advice: hasOnlyFailed
          ? deploy
          : `${deploy} If you want a second release, give it another name. Do not uninstall this one: that deletes its objects.`,
        explains: hasOnlyFailed ? [{ code: 'upgrade-failed' }] : [],
        answers,
      },
    ];
  },
});
