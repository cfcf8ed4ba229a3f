import { expect, it } from 'vitest';
import { KedgeError } from '../../../src/base/errors.js';
import { fitView } from '../../../src/model/view/fit.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { paragraph } from '../../../src/model/view/view.js';
import { resolvedView, threadView } from '../../../src/workflows/alerts/alert-view.js';
import { summariseBriefing, unexamined } from '../../../src/workflows/alerts/examine.js';
import { TopicUpdate } from '../../../src/workflows/alerts/topic-update.js';

const MINUTE = 60_000;
const web = { outline: { namespace: 'shop', name: 'web', address: 'prod/shop/web' } };

/** Plays batches as the worker does. `A@1` is a firing of series A that started at minute 1, `-A@1` its resolution, and `A!@1` critical. */
function play(batches, { release = web, runbook = undefined, lateMs = 0 } = {}) {
  const [stored, threads, replies, plans] = [new Map(), [], [], []];
  for (const [minute, text, findings = ''] of batches) {
    const update = new TopicUpdate('topic', minute * MINUTE + lateMs);
    const heard = new Map();
    for (const [, ends, name, number, urgent, start] of text.matchAll(/(-?)([A-Z]+)(\d*)(!?)@(\d+)/g)) {
      const id = `${name}${number}@${start}`;
      if (!heard.has(id)) heard.set(id, { known: stored.get(id), release, deliveries: [] });
      heard.get(id).deliveries.push({
        ...{ id, name, series: name + number, texts: [], labels: [], truncated: 0, receivedAt: minute * MINUTE },
        entry: `${minute}-0`,
        severity: urgent ? 'critical' : 'warning',
        status: ends ? 'resolved' : 'firing',
        subject: { namespace: 'shop', objects: [{ kind: 'Pod', name: `web-${number}` }] },
        startsAt: new Date(start * MINUTE).toISOString(),
        endsAt: ends ? new Date(minute * MINUTE).toISOString() : null,
        route: { cluster: 'prod', channel: 'C1', runbook, inputs: { pods: '2' } },
      });
    }
    const within = (key) => [...heard.values()].filter(({ known }) => (known?.thread ?? null) === key);
    for (const thread of threads) update.follow(thread, within(thread.key));
    update.admit(within(null), threads.at(-1), { ...unexamined([paragraph(`Cause ${findings}`)]), findings });
    for (const [thread, ended] of update.ended)
      update.tellResolved(thread, ended, { findings: [], unchecked: [], waiting: [] });
    for (const alert of update.alerts) stored.set(alert.id, alert);
    if (update.opened) threads.push(update.opened);
    replies.push(...update.replies);
    plans.push(...update.plans);
  }
  const title = (view) =>
    /(Firing again|Also firing|Firing|Resolved): [^\n]*/.exec(renderTerminal(view))[0].replace(' on prod/shop/web', '');
  const channel = threads.map((thread) =>
    [threadView(thread), ...replies.filter(({ replyTo }) => replyTo === thread.key).map(({ view }) => view)]
      .map(title)
      .join(' > '),
  );
  return { channel, stored, threads, replies, plans };
}

// prettier-ignore
it.each([
  ['repeats', [[0, 'A@0 A@0'], [5, 'A@0'], [240, 'A@0']], ['Firing: A']],
  ['a resolution that is sent twice', [[0, 'A@0'], [5, '-A@0'], [6, '-A@0']], ['Resolved: A > Resolved: A']],
  ['a resolution of what was never seen firing', [[0, '-A@0']], []],
  ['a firing that its resolution has overtaken', [[5, '-A@0'], [5.1, 'A@0']], ['Resolved: A > Resolved: A']],
  ['a late repeat', [[0, 'A@0'], [5, '-A@0'], [5.1, 'A@0']], ['Resolved: A > Resolved: A']],
  ['an alert that returns with its old start', [[0, 'A@0'], [5, '-A@0'], [10, 'A@0']], ['Firing: A > Resolved: A > Firing again: A']],
  ['one that ended before a worker saw it', [[0, 'A@0 -A@0']], ['Resolved: A > Resolved: A']],
  ['a storm over several batches', [[0, 'A1@0 A2@0'], [1, 'A3@1'], [5, 'B@5']], ['Firing: 4 alerts (A and B) > Also firing: B']],
  ['a warning that turns critical', [[0, 'A1@0'], [5, 'A2!@5']], ['Firing: 2 alerts (A) > Also firing: A']],
  ['a storm whose cause changes', [[0, 'A1@0'], [1, 'A2@1', 'other']], ['Firing: 2 alerts (A) > Also firing: A']],
  ['a storm that ends in part', [[0, 'A@0 B@0'], [5, '-A@0']], ['Firing: B > Resolved: A']],
  ['a new alert after the storm', [[0, 'A@0'], [11, 'B@11']], ['Firing: A', 'Firing: B']],
  ['a new alert after a resolution', [[0, 'A@0'], [1, '-A@0'], [2, 'B@2']], ['Resolved: A > Resolved: A', 'Firing: B']],
  ['flapping', [[0, 'A@0'], [5, '-A@0'], [15, 'A@15'], [20, '-A@15'], [30, 'A@30']], ['Resolved: A > Resolved: A', 'Firing: A > Resolved: A > Firing again: A']],
  ['flapping for over an hour', [[0, 'A@0 -A@0'], [15, 'A@15 -A@15'], [80, 'A@80']], ['Resolved: A > Resolved: A', 'Resolved: A > Resolved: A', 'Firing: A']],
])('posts the right messages for %s', (_name, batches, expected) => {
  expect(play(batches).channel).toEqual(expected);
});

it('keeps for the timeline what it does not post', () => {
  expect([...play([[5, '-A@0']]).stored.values()]).toMatchObject([
    { release: 'web', thread: null, endsAt: expect.any(String) },
  ]);
});

it('asks for one plan in a thread, and for none without a release or a firing alert', () => {
  const storm = [
    [0, 'A1@0 A2@0'],
    [1, 'B@1'],
  ];
  expect(play(storm, { runbook: 'grow' }).plans).toMatchObject([{ runbook: 'grow', inputs: ['pods=2'], alert: 'A' }]);
  expect(play(storm, { runbook: 'grow', release: new KedgeError('not-found', 'No.') }).plans).toEqual([]);
  expect(play([[0, 'A@0 -A@0']], { runbook: 'grow' }).plans).toEqual([]);
});

it('leaves most of a message to the cause, however large the storm', () => {
  const names = Array.from({ length: 26 }, (_, index) => String.fromCharCode(65 + index).repeat(40));
  const { threads } = play([
    [0, Array.from({ length: 2000 }, (_, index) => `${names[index % 26]}${index}@0`).join(' ')],
  ]);
  expect(fitView(threadView(threads[0]), 4000).cut).toBe(false);
});

it('opens the same thread in two processes that work on one batch', () => {
  const keyAfter = (lateMs) => play([[0, 'A@0']], { lateMs }).threads[0].key;
  expect(keyAfter(500)).toBe(keyAfter(0));
});

it('says with a resolution what it could not check, and that alerts it never got may still fire', () => {
  const [thread] = play([[0, 'A@0 -A@0']]).threads;
  const aftermath = { ...summariseBriefing(new KedgeError('unreachable', 'The cluster is down.')), waiting: [] };
  expect(renderTerminal(resolvedView(thread.alerts, { ...thread, truncated: 3 }, aftermath))).toMatch(
    /Could not be checked[^]*The cluster is down[^]*left out 3 more alerts of this group, which may still fire/,
  );
});
