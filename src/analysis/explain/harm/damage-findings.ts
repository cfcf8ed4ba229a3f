import { groupBy } from '../../../base/collections.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { describeHarmCause } from './causes.js';
import type { TracedDamage } from './damage.js';
import { describeDeed, nameUpgrade, type Upgrade } from './upgrade.js';
import { adviseOnLostValues, remediesFor } from './way-back.js';

/** A finding for each damage. Of those that share a cause, the first explains the others. */
export function concludeDamage(damages: readonly TracedDamage[], upgrade: Upgrade): Conclusion[] {
  const byCause = groupBy(
    damages.filter(({ mended }) => !mended),
    (each) =>
      each.code === 'secret-regenerated' && each.strays.length === 0 ? each.code : describeHarmCause(each, upgrade),
  );
  return [
    ...[...byCause.values()].flatMap(([first, ...others]) => [
      conclude(first, others, upgrade),
      ...others.map((each) => conclude(each, [], upgrade)),
    ]),
    ...damages.flatMap((each) => concludeMended(each, upgrade) ?? []),
  ];
}

function conclude(damage: TracedDamage, others: readonly TracedDamage[], upgrade: Upgrade): Conclusion {
  const { code, severity, subject, evidence, rulesOut, strays, isIrreversible } = damage;
  const putBack = strays.length > 0 && !isIrreversible && adviseOnLostValues(upgrade);
  return {
    code,
    severity,
    subject,
    summary: `${nameUpgrade(upgrade)} ${describeDeed(upgrade, damage.deed)}: ${damage.impact}.`,
    cause: describeHarmCause(damage, upgrade),
    evidence,
    remedies: remediesFor([damage, ...others], upgrade, false),
    advice:
      [damage.advice, putBack].filter(Boolean).join(' ') ||
      `Change the values or the chart so that they render what revision ${upgrade.before.revision.number} had.`,
    explains: [...others.map((each) => ({ code: each.code, subject: each.subject })), ...(damage.explains ?? [])],
    rulesOut,
  };
}

function concludeMended(damage: TracedDamage, upgrade: Upgrade): Conclusion | undefined {
  const { code, subject, deed, mended, rulesOut } = damage;
  return (
    mended && {
      code,
      severity: 'info',
      subject,
      summary: `${nameUpgrade(upgrade)} ${describeDeed(upgrade, deed)}. ${mended.how}`,
      cause: describeHarmCause(damage, upgrade),
      evidence: [],
      advice: mended.advice,
      rulesOut,
    }
  );
}
