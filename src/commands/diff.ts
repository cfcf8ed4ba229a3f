import { candidateName, readCandidate } from '../analysis/diff/candidate.js';
import { diffView } from '../analysis/diff/diff-view.js';
import { diffAgainst, type DiffOptions, diffRevisions, type ReleaseDiff } from '../analysis/diff/release-diff.js';
import { KedgeError } from '../base/errors.js';
import type { RecordRef } from '../sources/helm/record-ref.js';
import type { Release } from '../sources/helm/release.js';
import { findRelease } from '../sources/releases/find-release.js';
import { requireRecord } from '../sources/releases/helm-record.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';
import { diffTwoReleases, type TypedSide } from './diff-releases.js';
import type { Flags } from './flags.js';

export const diff: Handler = async (input, context) => {
  const { against } = input.flags;
  const shown = optionsOf(input.flags);
  const two = readTwoReleases(input.args);
  if (two && against)
    throw new KedgeError('usage', `"${two[1].text}" is not a revision number.`, {
      hint: 'Compare a release with a file or with another release, not with both.',
    });
  if (two) return diffTwoReleases(two, shown, input, context);
  const [from, to] = input.args.slice(1).map(readRevisionNumber);
  if (against && to !== undefined) {
    throw new KedgeError('usage', '--against takes the place of TO.', { hint: 'Give one revision at most.' });
  }
  const candidate = against ? { name: candidateName(against), objects: await readCandidate(against) } : undefined;
  const named = await findRelease(await context.fleet(), input.args[0]!, whereOf(input, context));
  const { release, notes } = await requireRecord(named, { from, to });

  const options = { ...shown, reader: release.cluster.access };
  let result: ReleaseDiff;
  if (candidate) {
    const recorded = await release.revision(from ?? release.baseline ?? release.newest);
    result = await diffAgainst(release, recorded, candidate, options);
  } else {
    const later = to === undefined ? release.newest : release.record(to);
    const earlier = from === undefined ? predecessor(release, later) : release.record(from);
    const [before, after] = await Promise.all([release.revision(earlier), release.revision(later)]);
    result = await diffRevisions(release, before, after, options);
  }
  result.notes.unshift(...notes);
  return {
    json: result,
    view: () => diffView(result),
    exitCode: exitCodeOf(false, result.differs && input.flags['detailed-exitcode'] === true),
  };
};

function optionsOf({ context = '3', suppress = [], ...flags }: Flags): Omit<DiffOptions, 'reader'> {
  if (!/^(\d+|-1)$/.test(context)) {
    throw new KedgeError('usage', `--context takes a number of lines, not "${context}".`, {
      hint: 'Use -1 for whole objects.',
    });
  }
  return {
    context: context === '-1' ? Infinity : Number(context),
    suppress,
    hooks: hooksOf(flags),
  };
}

function hooksOf(flags: Flags): DiffOptions['hooks'] {
  if (flags['no-hooks']) return 'none';
  return flags['include-tests'] ? 'all' : 'without-tests';
}

function readRevisionNumber(text: string): number | undefined {
  return /^v?\d{1,9}$/.test(text) ? Number(text.replace('v', '')) : undefined;
}

/** Undefined if only revisions follow the first release. Otherwise each release may be followed by one. */
function readTwoReleases([first, ...rest]: readonly string[]): [TypedSide, TypedSide] | undefined {
  const numbers = rest.map(readRevisionNumber);
  const at = numbers.indexOf(undefined);
  if (at < 0 && rest.length <= 2) return undefined;
  const [before, after] = [numbers.slice(0, at), numbers.slice(at + 1)];
  if (/\.(ya?ml|json)$|^-$/.test(rest[at] ?? ''))
    throw new KedgeError('usage', `"${rest[at]}" is not a revision number or a release.`, {
      hint: 'To list the revisions, run history.',
      terminalHint: 'To compare with a file, use --against FILE.',
    });
  if (at < 0 || before.length > 1 || after.length > 1 || after.includes(undefined))
    throw new KedgeError('usage', 'diff compares two revisions of one release, or two releases.', {
      hint: 'Write diff RELEASE FROM TO, or diff RELEASE OTHER_RELEASE.',
    });
  return [
    { text: first!, revision: before[0] },
    { text: rest[at]!, revision: after[0] },
  ];
}

function predecessor(release: Release, later: RecordRef): RecordRef {
  const earlier = release.history.findLast(({ number }) => number < later.number);
  if (earlier) return earlier;
  throw new KedgeError(
    'not-found',
    `${release.label} has only revision ${later.number}, so there is no earlier one to compare it with.`,
    {
      hint: `To compare it with the live objects, run: drift ${release.address}. To compare it with another release, name that one too.`,
      terminalHint: 'To compare it with a rendered manifest, use --against FILE.',
    },
  );
}
