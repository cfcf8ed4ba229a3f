import { toDriftReport } from '../analysis/drift/drift-report.js';
import { driftView } from '../analysis/drift/drift-view.js';
import { scanDrift } from '../analysis/drift/scan.js';
import { count } from '../base/words.js';
import { paragraph } from '../model/view/view.js';
import { resolveScopes } from '../sources/releases/scope.js';
import { describeNoReleases, uncheckedView } from '../sources/releases/scope-view.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

export const drift: Handler = async (input, context) => {
  const showIgnored = input.flags['show-ignored'];
  context.progress('Listing releases');
  const { scopes, unchecked } = await resolveScopes(await context.fleet(), input.args[0], whereOf(input, context));
  context.progress(
    `Comparing ${count(scopes.flatMap(({ releases }) => releases).length, 'release')} with the live objects`,
  );
  const options = { ignore: context.config.ignore, includeHarmless: showIgnored };
  const scans = (await Promise.all(scopes.map((scope) => scanDrift(scope, options)))).flat();
  const releases = scans.map((scan) => toDriftReport(scan, showIgnored));
  const has = (state: string): boolean => releases.some((report) => report.state === state);
  return {
    json: { releases, unchecked },
    view: () => [
      ...(scans.length > 0 ? driftView(scans, releases) : [paragraph(describeNoReleases(scopes))]),
      ...uncheckedView(unchecked),
    ],
    exitCode: exitCodeOf(unchecked.length > 0 || has('unreadable'), has('drifted')),
  };
};
