import { type Finding, severities } from '../../model/finding/finding.js';

/** What stays the same about a finding from one scan to the next. */
export type FindingIdentity = Pick<
  Finding,
  'cluster' | 'namespace' | 'targetNamespace' | 'release' | 'code' | 'subject'
>;

/** As much of a finding as is kept between reports. */
export interface FindingSummary extends FindingIdentity, Pick<Finding, 'severity' | 'summary' | 'outage'> {}

export function findingKey({ cluster, namespace, release, code, subject }: FindingIdentity): string {
  return JSON.stringify([cluster, namespace, release, code, subject]);
}

export function byKey<Item extends FindingIdentity>(items: readonly Item[]): Map<string, Item> {
  return new Map(items.map((item) => [findingKey(item), item]));
}

export function summaryOf({
  cluster,
  namespace,
  targetNamespace,
  release,
  code,
  subject,
  severity,
  summary,
  outage = false,
}: FindingSummary): FindingSummary {
  return {
    cluster,
    namespace,
    ...(targetNamespace && { targetNamespace }),
    release,
    code,
    subject,
    severity,
    summary,
    outage,
  };
}

/** A summary that was stored without `outage` may have been one already. */
export function isWorse(now: FindingSummary, before: FindingSummary): boolean {
  if (now.outage && before.outage === false) return true;
  return severities.indexOf(now.severity) < severities.indexOf(before.severity);
}

/** How bad it is, in one word. */
export function gravityOf({ outage, severity }: FindingSummary): string {
  return outage ? 'outage' : severity;
}
