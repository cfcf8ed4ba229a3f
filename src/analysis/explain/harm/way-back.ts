import { commandLine, formatTime } from '../../../base/words.js';
import type { Conclusion, Remedy } from '../../../model/finding/finding.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import { harmOfDeleting } from '../../diff/load-bearing.js';
import { fixAtTheSource, rollbackOptions } from '../failures/rollback-target.js';
import type { Damage } from './damage.js';
import { arrivals, isRecent, RECENT_MS, revisionOf, type Upgrade } from './upgrade.js';

/** The runbooks that undo all of this damage, or else each part that one can. The best first. */
export function remediesFor(damages: readonly Damage[], upgrade: Upgrade, isWhole: boolean): Remedy[] {
  const { seen, step } = upgrade;
  if (!step || ownsRecord(seen.deployer) || seen.release.newest.status !== 'deployed') return [];
  if (damages.some(({ isIrreversible }) => isIrreversible)) return [];
  const repairs = damages.flatMap((damage) => damage.repairs ?? []);
  const rollback = rollbackFor(damages, upgrade);
  return isWhole || damages.length > 1 ? [...rollback, ...repairs] : [...repairs, ...rollback];
}

/** Only straight after the upgrade, and never where it would delete a claim that pods have written to since. */
function rollbackFor(damages: readonly Damage[], upgrade: Upgrade): Remedy[] {
  const to = Math.min(upgrade.before.revision.number, ...damages.flatMap(({ lastGood }) => lastGood ?? []));
  const deletesData = arrivals(upgrade).some(
    ({ ref, body }) =>
      !/^(Service|Ingress|\w*Route)$/.test(ref.kind) && harmOfDeleting(ref, body)?.severity === 'critical',
  );
  if (upgrade.since.length > 1 || to !== upgrade.before.revision.number || deletesData) return [];
  return rollbackOptions(upgrade.seen).remedies.filter(({ inputs }) => inputs.to === to);
}

/** Going back past a deletion would create the object again, empty, and look like a fix. */
export function rollbacksPast({ earlier }: Upgrade): NonNullable<Conclusion['rulesOut']> {
  return earlier.map(({ revision }) => ({ runbook: 'rollback', inputs: { to: revision.number } }));
}

/** What the buttons cost, and how a finding ends that nobody minds. */
export function adviseIfMeant(conclusion: Conclusion, damages: readonly Damage[], upgrade: Upgrade): string {
  const { step, at } = upgrade;
  if (!step || conclusion.severity === 'info') return '';
  const isRolledBack = conclusion.remedies?.some(({ runbook }) => runbook === 'rollback');
  const canBeMeant = isRecent(upgrade) && !damages.some(({ isSideEffect }) => isSideEffect);
  const end = formatTime(at + RECENT_MS).slice(0, 10);
  return [
    isRolledBack && `A rollback also undoes whatever else revision ${step.after.revision.number} changed.`,
    canBeMeant && `If the change is intended, do nothing: Kedge reports it until ${end}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** How to deploy again with the values of the revision before. */
export function adviseOnLostValues(upgrade: Upgrade): string {
  const { seen, before, since } = upgrade;
  const { number } = before.revision;
  const helm = (verb: string[], ...flags: (string | number)[]): string =>
    commandLine(['helm', ...verb, '-n', seen.release.storageNamespace, ...flags]);
  const valuesOf = (revision: number): string =>
    `${helm(['get', 'values', seen.release.name], '--revision', revision, '-o', 'yaml')} > values-${revision}.yaml`;
  if (ownsRecord(seen.deployer)) return `${fixAtTheSource(seen.deployer)} To see the old values: ${valuesOf(number)}`;
  if (!revisionOf(upgrade))
    return `Unless that is intended, render and deploy with every values file. If you deploy with --reuse-values or --reset-then-reuse-values, render with the stored values first, since helm template does not read them: ${valuesOf(number)}`;
  if (seen.deployer.kind === 'terraform')
    return `Put them back in the values of its helm_release in Terraform. To see the old values: ${valuesOf(number)}`;
  const current = since.at(-1)!.revision;
  const files = [number, current.number].flatMap((each) => ['-f', `values-${each}.yaml`]);
  const deploy = helm(['upgrade', seen.release.name, 'CHART'], '--version', current.chart.version, ...files);
  return `To put the values back and keep what is new, run this with your chart as CHART: ${valuesOf(number)} && ${valuesOf(current.number)} && ${deploy} . From then on pass every values file each time, or add --reset-then-reuse-values.`;
}

export function adviseOnUnreadValues({ seen }: Upgrade): string {
  const move =
    "Move each value to its new key and deploy again. The chart's values.yaml and upgrade notes have the new keys.";
  return ownsRecord(seen.deployer) ? `${fixAtTheSource(seen.deployer)} ${move}` : move;
}
