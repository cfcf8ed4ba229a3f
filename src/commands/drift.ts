import { toDriftReport } from '../analysis/drift/drift-report.js';
import { driftView } from '../analysis/drift/drift-view.js';
import { scanDeclared, scanDrift } from '../analysis/drift/scan.js';
import { count, listOf } from '../base/words.js';
import type { ReleaseOutline } from '../model/release/outline.js';
import { note, paragraph } from '../model/view/view.js';
import { applicationOf } from '../sources/releases/reconcilers.js';
import { optionalReadsOf, releasesIn, resolveScopes } from '../sources/releases/scope.js';
import { describeNoReleases, uncheckedView } from '../sources/releases/scope-view.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

export const drift: Handler = async (input, context) => {
  const showIgnored = input.flags['show-ignored'];
  context.progress('Listing releases');
  const { scopes, unchecked } = await resolveScopes(await context.fleet(), input.args[0], whereOf(input, context));
  context.progress(`Comparing ${count(scopes.flatMap(releasesIn).length, 'release')} with the live objects`);
  const options = { ignore: context.config.ignore, includeHarmless: showIgnored };
  // In a wider scope, a HelmRelease that has installed nothing has nothing that could drift.
  const isSkipped = (release: ReleaseOutline): boolean => input.args[0] === undefined && !applicationOf(release);
  const scanning = scopes.flatMap((scope) => [
    scanDrift(scope, options),
    scanDeclared({ ...scope, declared: scope.declared.filter((release) => !isSkipped(release)) }, options),
  ]);
  const scans = (await Promise.all(scanning)).flat();
  const skipped = scopes.flatMap(({ declared }) => declared.filter(isSkipped)).map(({ label }) => label);
  const notes = [
    ...(skipped.length > 0
      ? [`Not compared, since Flux has installed nothing yet: ${listOf(skipped)}. Run explain to see why.`]
      : []),
    ...optionalReadsOf(scopes).notes(),
  ];
  const releases = scans.map((scan) => toDriftReport(scan, showIgnored));
  const has = (state: string): boolean => releases.some((report) => report.state === state);
  return {
    json: { releases, unchecked, ...(notes.length > 0 && { notes }) },
    view: () => [
      ...(scans.length > 0 ? driftView(scans, releases) : []),
      ...(scans.length + skipped.length === 0 ? [paragraph(describeNoReleases(scopes))] : []),
      ...uncheckedView(unchecked),
      ...notes.map((text) => note(text)),
    ],
    exitCode: exitCodeOf(unchecked.length > 0 || has('unreadable'), has('drifted') || has('stale')),
  };
};
