import { candidateName, readCandidate } from '../analysis/diff/candidate.js';
import { diffView } from '../analysis/diff/diff-view.js';
import { diffAgainst, type DiffOptions, diffRevisions, type ReleaseDiff } from '../analysis/diff/release-diff.js';
import { KedgeError } from '../base/errors.js';
import type { RecordRef } from '../sources/helm/record-ref.js';
import type { Release } from '../sources/helm/release.js';
import { findRelease } from '../sources/releases/find-release.js';
import { requireRecord } from '../sources/releases/helm-record.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';
import type { Flags } from './flags.js';

export const diff: Handler = async (input, context) => {
  const { against } = input.flags;
  const [from, to] = input.args.slice(1).map(parseRevisionNumber);
  if (against && to !== undefined) {
    throw new KedgeError('usage', '--against takes the place of TO.', { hint: 'Give one revision at most.' });
  }
  const shown = optionsOf(input.flags);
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

function parseRevisionNumber(text: string): number {
  if (/^v?\d{1,9}$/.test(text)) return Number(text.replace('v', ''));
  throw new KedgeError('usage', `"${text}" is not a revision number.`, {
    hint: 'List the revisions with history, or compare with a file by --against FILE.',
  });
}

function predecessor(release: Release, later: RecordRef): RecordRef {
  const earlier = release.history.findLast(({ number }) => number < later.number);
  if (earlier) return earlier;
  throw new KedgeError('not-found', `${release.label} has only revision ${later.number}, so no two to compare.`, {
    hint: 'Compare it with the live objects by drift, or with a rendered manifest by --against FILE.',
  });
}
