import { expect, it } from 'vitest';
import { messageBlocks } from '../../../lab/slack/block-kit.js';
import { oldestFirst, toTimelineEvent } from '../../../src/analysis/timeline/event.js';
import { renderBlockKit } from '../../../src/model/view/block-kit.js';
import { fitView } from '../../../src/model/view/fit.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { describeBlindSpots } from '../../../src/workflows/timeline/blind-spots.js';
import { postmortemDraft } from '../../../src/workflows/timeline/postmortem.js';
import { timelineView } from '../../../src/workflows/timeline/timeline-view.js';
import { afternoon, at, buildTraces, timelineOf } from '../../analysis/timeline/support.js';
import { configMap, deployment } from '../../support/objects.js';

const objects = (image) => [deployment({}, { image }), configMap({ mode: 'safe' })];
const traces = await buildTraces({
  revisions: [
    { objects: objects('web:1') },
    { objects: objects('web:2'), began: '15:02', status: 'failed', description: 'Upgrade "web" failed: timed out' },
    { objects: objects('web:1'), began: '15:20', description: 'Rollback to 1' },
  ],
  edits: [{ object: 'ConfigMap/settings', field: 'data.mode', value: 'fast' }],
});
const crash = { kind: 'Pod', name: 'web-74cd7f9794-x2x9z', namespace: 'shop', reason: 'BackOff', count: 31 };
const message = 'Back-off restarting failed container web';
const found = await timelineOf(traces, { warnings: [{ ...crash, message, first: at('15:03'), last: at('15:19') }] });
const facts = { scopes: [], hasRedis: true, hearsAlerts: true, unknownClusters: [] };
const timeline = {
  subject: 'prod/shop/web',
  since: '2026-03-01T14:00:00Z',
  until: '2026-03-01T16:00:00Z',
  events: oldestFirst(found.events),
  undated: [],
  notes: describeBlindSpots({ ...facts, window: afternoon, now: afternoon.until }),
  unchecked: [],
};
const options = { single: true, command: ['timeline', 'prod/shop/web'] };
const inSlack = (shown, more) => timelineView(shown, { ...options, layout: 'overview', ...more });

it('words a timeline as before', async () => {
  const slack = renderBlockKit(fitView(inSlack(timeline)).shown);
  expect(messageBlocks.safeParse(slack.blocks).error).toBeUndefined();
  await expect(renderTerminal(timelineView(timeline, options))).toMatchFileSnapshot('../../e2e/golden/timeline.txt');
  await expect(`${JSON.stringify(slack, null, 2)}\n`).toMatchFileSnapshot('../../e2e/golden/timeline.json');
  await expect(postmortemDraft(timeline)).toMatchFileSnapshot('../../e2e/golden/timeline-postmortem.txt');
});

it('fits a long timeline into one message by leaving out old warnings, and keeps its gaps', () => {
  const warnings = Array.from({ length: 300 }, (_, index) =>
    toTimelineEvent(
      { cluster: 'prod', namespace: 'shop', release: `app-${index}` },
      { at: at('15:40') + index * 1000, type: 'warning', title: 'Warning', details: ['long '.repeat(90)] },
    ),
  );
  const pruned = Array.from({ length: 50 }, (_, index) => `Helm no longer stores revision 1 of app-${index}.`);
  const unchecked = pruned.map((_, index) => ({ cluster: `c${index}`, reason: 'It does not answer. '.repeat(50) }));
  const long = {
    ...timeline,
    events: [...timeline.events, ...warnings],
    notes: [...pruned, ...timeline.notes],
    unchecked,
  };
  const view = inSlack(long, { single: false });
  expect(fitView(view).cut).toBe(false);
  for (const kept of ['Upgrade failed', 'app-299', 'leaves out the oldest', 'Not checked', 'Hand edits', 'more gaps'])
    expect(renderTerminal(view)).toContain(kept);
});

it('gives each day a line where an event began on another', () => {
  const early = { ...timeline.events[0], at: '2026-02-28T23:00:00Z' };
  expect(renderTerminal(timelineView({ ...timeline, events: [early, ...timeline.events] }, options))).toMatch(
    /\n2026-02-28\n {2}- 23:00:00 .*\n2026-03-01\n/s,
  );
});
