import type { DiffOptions } from '../analysis/diff/release-diff.js';
import { diffReleases, type ReleaseSide } from '../analysis/diff/two-releases.js';
import { releasesDiffView } from '../analysis/diff/two-releases-view.js';
import { allInOrder, hasCode, KedgeError, refusal } from '../base/errors.js';
import { parseAddress } from '../model/release/address.js';
import { nameReconciler } from '../model/release/reconciler.js';
import { type SuggestedCommand, suggestions } from '../model/view/view.js';
import type { Fleet } from '../platform/clusters/fleet.js';
import type { Where } from '../platform/clusters/where.js';
import type { Release } from '../sources/helm/release.js';
import { findRelease } from '../sources/releases/find-release.js';
import { requireRecord } from '../sources/releases/helm-record.js';
import { applicationOf } from '../sources/releases/reconcilers.js';
import { type Context, exitCodeOf, type Input, type Outcome, whereOf } from './command.js';

/** A release as it was typed, and the revision that follows it, if one does. */
export interface TypedSide {
  text: string;
  revision?: number;
}

interface FoundSide extends ReleaseSide {
  release: Release;
  notes: string[];
}

export async function diffTwoReleases(
  [one, other]: readonly [TypedSide, TypedSide],
  shown: Omit<DiffOptions, 'reader'>,
  input: Input,
  context: Context,
): Promise<Outcome> {
  const [fleet, where] = [await context.fleet(), whereOf(input, context)];
  const sides = await allInOrder([
    findSide(fleet, one, where),
    findSide(fleet, other, where, (error) => Promise.reject(asNeither(other.text, error))),
  ]);
  const [first, second] = sides;
  if (first.release.address === second.release.address)
    throw new KedgeError('usage', `Both names mean ${first.release.address}.`, {
      hint: `Name the other release as cluster/namespace/name. To compare two revisions, run: diff ${first.release.address} FROM TO`,
    });
  const reader = { readsFreeText: sides.every(({ release }) => release.cluster.access.readsFreeText) };
  const result = await diffReleases(first, second, { ...shown, reader });
  const behind = sides.filter(({ release, revision }) => release.newest.number > revision.number);
  result.notes.unshift(
    ...sides.flatMap(({ notes }) => notes),
    ...behind.map(
      ({ release: { address, newest } }) =>
        `The newest revision of ${address} is ${newest.number} (${newest.status}), and is not compared.`,
    ),
  );
  const compareNewest = (side: FoundSide): SuggestedCommand => ({
    label: `Compare revision ${side.release.newest.number} of ${side.release.address}`,
    command: [
      'diff',
      ...sides.flatMap((each) => [
        each.release.address,
        ...(each === side ? [String(side.release.newest.number)] : []),
      ]),
    ],
  });
  return {
    json: result,
    view: () => [
      ...releasesDiffView(result, shown.context === Infinity),
      ...(behind.length > 0 ? [suggestions(...behind.map(compareNewest))] : []),
    ],
    exitCode: exitCodeOf(false, result.differs && input.flags['detailed-exitcode'] === true),
  };
}

/** The deployed revision, unless another was named. `-n` and `--cluster` fill in only what an address leaves out. */
async function findSide(
  fleet: Fleet,
  { text, revision }: TypedSide,
  where: Where,
  onError?: (error: unknown) => Promise<never>,
): Promise<FoundSide> {
  const { cluster, namespace } = parseAddress(text);
  const named = await findRelease(fleet, text, {
    ...where,
    ...(cluster !== undefined && { cluster: undefined }),
    ...(namespace !== undefined && { namespace: undefined }),
  }).catch(onError);
  if (!named.recorded && applicationOf(named.outline))
    throw refusal(
      `Kedge cannot compare ${named.outline.address}. It is ${nameReconciler(named.declared!.reconciler)}, and Argo CD keeps no Helm record in the cluster.`,
      'Compare their charts and values in Git. To see what it deploys from, run history on it.',
    );
  const { release, notes } = await requireRecord(named);
  return {
    release,
    notes,
    revision: await release.revision(
      revision === undefined ? (release.baseline ?? release.newest) : release.record(revision),
    ),
  };
}

/** A bare word may as well be a mistyped revision. */
function asNeither(text: string, error: unknown): unknown {
  if (!hasCode(error, 'not-found') || text.includes('/')) return error;
  return new KedgeError('usage', `"${text}" is not a revision number. ${error.message}`, {
    hint: `${error.hint ?? ''} To list the revisions, run history.`.trim(),
  });
}
