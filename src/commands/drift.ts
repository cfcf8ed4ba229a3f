import { type DriftResult, driftView, toDriftResult } from '../analysis/drift/drift-view.js';
import { noteLackOfJournals } from '../analysis/drift/run-writers.js';
import type { ScanOptions } from '../analysis/drift/scan.js';
import { scanScope } from '../analysis/drift/scan-scope.js';
import { count, listOf } from '../base/words.js';
import type { ReleaseOutline } from '../model/release/outline.js';
import { note, paragraph } from '../model/view/view.js';
import { applicationOf } from '../sources/releases/reconcilers.js';
import { optionalReadsOf, releasesIn, resolveScopes, type Scope } from '../sources/releases/scope.js';
import { describeNoReleases, uncheckedView } from '../sources/releases/scope-view.js';
import { shareScan } from '../sources/releases/shared-scans.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

export const drift: Handler = async (input, context) => {
  const showIgnored = input.flags['show-ignored'];
  context.progress('Listing releases');
  const { scopes, unchecked } = await resolveScopes(await context.fleet(), input.args[0], whereOf(input, context));
  context.progress(`Comparing ${count(scopes.flatMap(releasesIn).length, 'release')} with the live objects`);
  const options = { ignore: context.config.ignore, includeHarmless: showIgnored };
  // In a wider scope, a HelmRelease that has installed nothing has nothing that could drift.
  const isSkipped = (release: ReleaseOutline): boolean => !scopes[0]?.single && !applicationOf(release);
  const scanning = scopes.map((scope) =>
    shareScan(
      { ...scope, declared: scope.declared.filter((release) => !isSkipped(release)) },
      ['drift', options],
      (turn) => compare(turn, options),
    ),
  );
  const results = (await Promise.all(scanning)).flat();
  const skipped = scopes.flatMap(({ declared }) => declared.filter(isSkipped)).map(({ label }) => label);
  const optional = optionalReadsOf(scopes);
  if (results.some(({ lacksJournals }) => lacksJournals)) noteLackOfJournals(optional);
  const notes = [
    ...(skipped.length > 0
      ? [`Not compared, since Flux has installed nothing yet: ${listOf(skipped)}. Run explain to see why.`]
      : []),
    ...optional.notes(),
  ];
  const releases = results.map(({ report }) => report);
  const has = (state: string): boolean => releases.some((report) => report.state === state);
  return {
    json: { releases, unchecked, ...(notes.length > 0 && { notes }) },
    view: () => [
      ...(results.length > 0 ? driftView(results) : []),
      ...(results.length + skipped.length === 0 ? [paragraph(describeNoReleases(scopes))] : []),
      ...uncheckedView(unchecked),
      ...notes.map((text) => note(text)),
    ],
    exitCode: exitCodeOf(unchecked.length > 0 || has('unreadable'), has('drifted') || has('stale')),
  };
};

async function compare(scope: Scope, options: ScanOptions): Promise<DriftResult[]> {
  const results: DriftResult[] = [];
  for await (const scan of scanScope(scope, options)) results.push(toDriftResult(scan, options.includeHarmless));
  const labelOf = ({ report }: DriftResult): string => `${report.namespace}/${report.name}`;
  return results.sort((a, b) => Number(labelOf(a) > labelOf(b)) - Number(labelOf(a) < labelOf(b)));
}
