import { refusal } from '../../../base/errors.js';
import { describeDeployer, type Deployer, ownsRecord } from '../../../sources/helm/deployer.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import type { Release } from '../../../sources/helm/release.js';

/** While Helm may be at work, nothing of the release is written. */
export function assertIdle({ label, newest }: Release): void {
  const state = `Revision ${newest.number} of ${label} is ${newest.status}`;
  if (newest.status.startsWith('uninstall'))
    throw refusal(`${state}.`, 'Kedge never re-creates what Helm deleted. Install it again with Helm.');
  if (isPending(newest.status)) {
    throw refusal(
      `${state}, so Helm or another run may still be working on it.`,
      'Wait for it. If the Helm process that started it has stopped, run the unstick runbook first.',
    );
  }
}

export function assertRecordIsHelms({ label }: Release, deployer: Deployer): void {
  if (!ownsRecord(deployer)) return;
  throw refusal(
    `${label} is deployed by ${describeDeployer(deployer)}, which would overwrite any edit of its record.`,
    deployer.kind === 'flux'
      ? 'Change the HelmRelease or its source, in Git.'
      : 'Change the resource that owns the release.',
  );
}

/** A repair copies the deployed revision. After a failure, the live objects may match neither. */
export function assertRepairable({ label, newest }: Release): void {
  if (newest.status === 'deployed') return;
  throw refusal(
    `The newest revision of ${label}, ${newest.number}, is ${newest.status}, so the live objects may be partly upgraded.`,
    'Run finish-upgrade or rollback first, then repair the record.',
  );
}

export function assertFailed(release: Release): void {
  assertIdle(release);
  const { label, newest } = release;
  if (newest.status === 'failed') return;
  throw refusal(
    `Revision ${newest.number} of ${label} is ${newest.status}, and this fix takes its content from an upgrade that failed.`,
    'Run explain to see what is wrong now.',
  );
}
