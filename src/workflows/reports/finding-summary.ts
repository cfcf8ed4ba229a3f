import { groupBy } from '../../base/collections.js';
import { type Finding, severities, withoutConsequences } from '../../model/finding/finding.js';
import { contradicts, findingFingerprint, shortHash } from './fingerprint.js';

/** What stays the same about a finding from one scan to the next. */
export type FindingIdentity = Pick<
  Finding,
  'cluster' | 'namespace' | 'targetNamespace' | 'release' | 'code' | 'subject'
>;

/** A finding that is shown as part of another. */
export interface FindingPart extends Pick<Finding, 'code' | 'subject' | 'summary'> {
  fingerprint: string;
}

/** As much of a finding as is kept between reports. */
export interface FindingSummary extends FindingIdentity, Pick<Finding, 'severity' | 'summary' | 'outage'> {
  /** Format 1 may lack it. */
  fingerprint?: string;
  /** Its consequences, or the fields of a hotfix. */
  parts?: FindingPart[];
}

/** What reports remember and snoozes cover: a finding, or one field of a hotfix. */
export interface TrackedFinding extends FindingSummary {
  /** The finding that shows this field. */
  group?: Pick<Finding, 'code' | 'subject' | 'summary'>;
}

export function findingKey({ cluster, namespace, release, code, subject }: FindingIdentity): string {
  return JSON.stringify([cluster, namespace, release, code, subject]);
}

export function byKey<Item extends FindingIdentity>(items: readonly Item[]): Map<string, Item> {
  return new Map(items.map((item) => [findingKey(item), item]));
}

export function summaryOf(finding: FindingSummary): FindingSummary {
  const { cluster, namespace, targetNamespace, release, code, subject } = finding;
  const { severity, summary, outage = false, fingerprint, parts } = finding;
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
    ...(fingerprint && { fingerprint }),
    ...(parts && { parts }),
  };
}

/** The findings to show, each with its fingerprint and its parts. */
export function withParts(findings: readonly Finding[]): (Finding & FindingSummary)[] {
  const partsOf = groupBy(
    findings.filter(({ partOf }) => partOf),
    (finding) => findingKey({ ...finding, ...finding.partOf }),
  );
  return withoutConsequences(findings).map((finding) => {
    const parts = partsOf.get(findingKey(finding))?.map((part): FindingPart => {
      const { code, subject, summary } = part;
      return { code, subject, summary, fingerprint: findingFingerprint(part) };
    });
    return { ...finding, fingerprint: findingFingerprint(finding), ...(parts && { parts }) };
  });
}

/** A `live-drift` with parts is a hotfix. It is tracked by its fields, since each of them can come and go. */
export function trackedIn(finding: FindingSummary): TrackedFinding[] {
  const { parts, ...whole } = summaryOf(finding);
  const { code, subject, summary } = whole;
  const fields = code === 'live-drift' ? (parts ?? []).filter((part) => part.code === code) : [];
  if (fields.length === 0) return [summaryOf(finding)];
  return fields.map((part) => ({ ...whole, ...part, group: { code, subject, summary } }));
}

/** What `now` says that `before` did not: itself, or else some of its parts. */
export function changesSince(before: FindingSummary, now: FindingSummary): Pick<Finding, 'summary'>[] {
  if (!before.fingerprint || !now.fingerprint) return [];
  if (before.fingerprint !== now.fingerprint) return [now];
  const known = new Set(before.parts?.map(partKey));
  return now.parts?.filter((part) => !known.has(partKey(part))) ?? [];
}

/** One word for a finding with all its parts, as it is now. */
export function versionOf({ fingerprint, parts = [] }: FindingSummary): string {
  return shortHash(JSON.stringify([fingerprint, parts.map(partKey).sort()]));
}

function partKey({ code, subject, fingerprint }: FindingPart): string {
  return JSON.stringify([code, subject, fingerprint]);
}

/** Gives a record that was stored without a fingerprint that of today's finding, unless its words show a change. */
export function withFingerprint<Stored extends FindingSummary>(
  stored: Stored,
  now: (Finding & Pick<FindingSummary, 'parts'>) | undefined,
): Stored {
  if (stored.fingerprint || !now) return stored;
  if (contradicts(stored.summary, now)) return { ...stored, fingerprint: shortHash(stored.summary) };
  return { ...stored, fingerprint: findingFingerprint(now), ...(now.parts && { parts: now.parts }) };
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
