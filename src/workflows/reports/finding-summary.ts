import { type Finding, severities } from '../../model/finding/finding.js';

/** What stays the same about a finding from one scan to the next. */
export type Identity = Pick<Finding, 'cluster' | 'namespace' | 'release' | 'code' | 'subject'>;

/** As much of a finding as is kept between reports. */
export interface Sighting extends Identity, Pick<Finding, 'severity' | 'summary'> {}

export function keyOf({ cluster, namespace, release, code, subject }: Identity): string {
  return JSON.stringify([cluster, namespace, release, code, subject]);
}

export function byKey<Item extends Identity>(items: readonly Item[]): Map<string, Item> {
  return new Map(items.map((item) => [keyOf(item), item]));
}

export function sightingOf({ cluster, namespace, release, code, subject, severity, summary }: Sighting): Sighting {
  return { cluster, namespace, release, code, subject, severity, summary };
}

export function isWorse(now: Sighting, before: Sighting): boolean {
  return severities.indexOf(now.severity) < severities.indexOf(before.severity);
}
