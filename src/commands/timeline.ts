import { count } from '../base/words.js';
import { releasesIn, resolveScopes } from '../sources/releases/scope.js';
import { postmortemDraft } from '../workflows/timeline/postmortem.js';
import { timelineView } from '../workflows/timeline/timeline-view.js';
import { buildTimeline, type Timeline } from '../workflows/timeline/timeline.js';
import { exitCodeOf, type Handler, type Input, whereOf } from './command.js';
import { windowOfFlags } from './time-flags.js';

const DEFAULT_WINDOW_MS = 2 * 3_600_000;

export const timeline: Handler = async (input, context) => {
  const now = new Date();
  const window = windowOfFlags(input.flags, DEFAULT_WINDOW_MS, now.getTime());
  context.progress('Listing releases');
  const resolved = await resolveScopes(await context.fleet(), input.args[0], whereOf(input, context));
  context.progress(`Reading the history of ${count(resolved.scopes.flatMap(releasesIn).length, 'release')}`);
  const found = await buildTimeline(context, resolved, window, now);
  const single = resolved.scopes[0]?.single ?? false;
  return {
    json: found,
    markdown: () => postmortemDraft(found),
    view: () =>
      timelineView(found, { single, layout: context.defaults.layout, command: askAgain(input, found, single) }),
    exitCode: exitCodeOf(found.unchecked.length > 0, false),
  };
};

/** With a fixed start, so that a button that is pressed later still covers what was shown. */
function askAgain({ args, flags }: Input, { subject, since, until }: Timeline, single: boolean): string[] {
  const place = [
    ...args,
    ...(flags.cluster ? ['--cluster', flags.cluster] : []),
    ...(flags['all-namespaces'] ? ['-A'] : flags.namespace ? ['-n', flags.namespace] : []),
  ];
  const times = ['--since', since, ...(flags.until ? ['--until', until] : [])];
  return ['timeline', ...(single ? [subject] : place), ...times.map((word) => word.replace('.000Z', 'Z'))];
}
