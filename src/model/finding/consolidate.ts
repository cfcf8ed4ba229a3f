import { groupBy, unique } from '../../base/collections.js';
import { same } from '../manifest/json.js';
import { type Conclusion, type Finding, type FindingQuery, type Remedy, worstFirst } from './finding.js';

export type Consolidated<Item> = Item & Pick<Finding, 'partOf'>;

/** Makes one release's conclusions agree: one finding for each cause, no fix that is ruled out, and each fix once. */
export function consolidate<Item extends Conclusion>(conclusions: readonly Item[]): Consolidated<Item>[] {
  const ruledOut = conclusions.flatMap(({ rulesOut }) => rulesOut ?? []);
  const offered: Remedy[] = [];
  const isWorthOffering = (remedy: Remedy): boolean =>
    !ruledOut.some(
      ({ runbook, inputs }) => runbook === remedy.runbook && same(inputs ?? remedy.inputs, remedy.inputs),
    ) && !offered.some((other) => same({ ...other, label: '' }, { ...remedy, label: '' }));
  return worstFirst(foldConsequences(conclusions)).map((conclusion) => {
    const remedies = conclusion.remedies?.filter(isWorthOffering) ?? [];
    offered.push(...remedies);
    return { ...conclusion, remedies };
  });
}

function foldConsequences<Item extends Conclusion>(conclusions: readonly Item[]): Consolidated<Item>[] {
  const followed = new Set(conclusions.flatMap(({ follows }) => follows ?? []).map(({ code }) => code));
  const causeOf = new Map<Item, Item>();
  const rootOf = (item: Item): Item => (causeOf.has(item) ? rootOf(causeOf.get(item)!) : item);
  for (const cause of conclusions.filter(({ explains, code }) => explains?.length || followed.has(code))) {
    // Where two explain the same finding, or each other, the earlier one is the cause.
    for (const other of conclusions)
      if (explains(cause, other) && !causeOf.has(other) && rootOf(cause) !== other) causeOf.set(other, cause);
  }
  const consequencesOf = groupBy(
    conclusions.filter((item) => causeOf.has(item)),
    rootOf,
  );
  return conclusions.map((item) => {
    if (!causeOf.has(item)) return withConsequences(item, consequencesOf.get(item) ?? []);
    const { code, subject } = rootOf(item);
    return { ...item, severity: 'info', outage: false, remedies: [], advice: undefined, partOf: { code, subject } };
  });
}

function explains(cause: Conclusion, other: Conclusion): boolean {
  return isAmong(cause, other.follows) || isAmong(other, cause.explains);
}

function isAmong(conclusion: Conclusion, queries: readonly FindingQuery[] = []): boolean {
  return queries.some(
    ({ code, subject = conclusion.subject }) => code === conclusion.code && subject === conclusion.subject,
  );
}

/** An outage is said first, even where it is only a consequence. */
function withConsequences<Item extends Conclusion>(cause: Item, consequences: readonly Item[]): Item {
  const outage = cause.outage ? undefined : consequences.find((each) => each.outage);
  const evidence = consequences.flatMap((each) => (each === outage ? each.evidence : [each.summary, ...each.evidence]));
  return {
    ...cause,
    ...(outage && { outage: true, summary: `${outage.summary} ${cause.summary}` }),
    sourceChange: [cause, ...consequences].find(({ sourceChange }) => sourceChange)?.sourceChange,
    severity: worstFirst([cause, ...consequences])[0]!.severity,
    evidence: consequences.length > 0 ? unique([...cause.evidence, ...evidence]) : cause.evidence,
  };
}
