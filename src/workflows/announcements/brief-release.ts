import { explainScope, type Explanation } from '../../analysis/explain/explain-scope.js';
import { latestChanges, latestChangesView } from '../../analysis/timeline/latest-changes.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { type Finding, worstFirst } from '../../model/finding/finding.js';
import type { Address } from '../../model/release/address.js';
import { note, type Block } from '../../model/view/view.js';
import type { Config } from '../../platform/config/config.js';
import { findByName, type NamedRelease } from '../../sources/releases/find-by-name.js';
import { scopeOfNamed } from '../../sources/releases/scope.js';
import { Policy } from '../access/policy.js';
import { briefingView } from './briefing-view.js';

/** One release as `explain` sees it, for a message that nobody asked for. */
export interface Briefing extends Pick<Explanation, 'findings' | 'unchecked' | 'notes' | 'workloads'> {
  /** Its cause, the fix's button and the latest changes. The caller puts its own heading first. */
  view: Block[];
}

export interface BriefingParts {
  config: Config;
  policy: Pick<Policy, 'readableFleet'>;
}

export interface BriefingQuestion {
  /** The error of a failed revision that has been rolled back. With it, `explain` looks at that revision. */
  pastedError?: string;
  /** The codes of warnings that are beside the point. They get one line each. */
  aside?: readonly string[];
}

/** It throws a `KedgeError` if the release is not found, or may not be shown in the channel. */
export async function briefRelease(
  { config, policy }: BriefingParts,
  { cluster, namespace, name }: Required<Address>,
  channel: string,
): Promise<Briefing> {
  const found = await findByName(await policy.readableFleet(channel), name, { cluster, namespace });
  if ('error' in found) throw found.error;
  return briefFoundRelease(found, config);
}

/** The release must have been found in `policy.readableFleet` of the channel. */
export async function briefFoundRelease(
  release: NamedRelease,
  config: Config,
  { pastedError, aside = [] }: BriefingQuestion = {},
): Promise<Briefing> {
  const [scope, now] = [scopeOfNamed(release), new Date()];
  const [{ findings, unchecked, notes, workloads }, changes] = await Promise.all([
    explainScope(scope, { config, now, pastedError }),
    attempt(latestChanges(scope, { config, now }).then(latestChangesView)),
  ]);
  const changesView =
    changes instanceof KedgeError ? [note(`Kedge could not read the latest changes. ${changes.message}`)] : changes;
  const ranked = findings.map((each): Finding =>
    each.severity === 'warning' && aside.includes(each.code) ? { ...each, severity: 'info' } : each,
  );
  const found = { findings: worstFirst(ranked), unchecked, notes, workloads };
  return { ...found, view: briefingView(found, scope, changesView, now) };
}
