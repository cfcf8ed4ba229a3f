import { describe, expect, it } from 'vitest';
import { pickRecords, recordsToRead } from '../../../src/analysis/timeline/pick-records.js';
import { KedgeError } from '../../../src/base/errors.js';
import { configMap, deployment, secret, service } from '../../support/objects.js';
import { afternoon, at, buildTraces, linesOf, timelineOf } from './support.js';

const web = (image) => [deployment({}, { image })];
const first = { objects: web('web:1'), description: 'Install complete' };
const bump = 'Deployment/web containers[name=web].image changed from web:1 to web:2';
const tell = async (...revisions) => timelineOf(await buildTraces({ revisions }));

describe('a revision', () => {
  it.each([
    ['an upgrade', {}, `Upgrade succeeded (revision 2). ${bump}.`],
    ['one by Flux', { manager: 'helm-controller' }, `Upgrade by Flux succeeded (revision 2). ${bump}.`],
    [
      'a failure',
      { status: 'failed', description: 'Upgrade "web" failed: timed out' },
      `Upgrade failed (revision 2). Error: timed out. ${bump}.`,
    ],
    [
      'a failure that a failed rollback marked superseded',
      { status: 'superseded', description: 'Upgrade "web" failed: timed out' },
      `Upgrade failed (revision 2). Error: timed out. ${bump}.`,
    ],
    [
      'a pending one',
      { status: 'pending-upgrade', description: 'Preparing upgrade' },
      `Upgrade began and has not finished (revision 2). ${bump}.`,
    ],
    [
      'a pending one that was marked superseded',
      { status: 'superseded', description: 'Preparing upgrade' },
      `Upgrade began and never finished (revision 2). ${bump}.`,
    ],
    ['a rollback', { description: 'Rollback to 1' }, `Rollback to revision 1 succeeded (revision 2). ${bump}.`],
    [
      'one with words of its own',
      { description: 'ticket 12' },
      `Upgrade succeeded (revision 2). Description: ticket 12. ${bump}.`,
    ],
  ])('tells %s', async (_, spec, summary) => {
    const found = await tell(first, { objects: web('web:2'), began: '15:00', ...spec });
    expect(linesOf(found)).toEqual([`15:00 ${summary}`]);
  });

  it('keeps its own time and result once it is superseded', async () => {
    const found = await tell(
      first,
      { objects: web('web:2'), began: '14:10' },
      { objects: web('web:2'), began: '15:50' },
    );
    expect(linesOf(found)).toEqual([
      `14:10 Upgrade succeeded (revision 2). ${bump}.`,
      '15:50 Upgrade succeeded (revision 3). Same chart version, values and objects as revision 2.',
    ]);
  });

  it('compares a retry with the last revision that took effect, and a rollback with the failure', async () => {
    const failed = { objects: web('web:2'), began: '13:00', status: 'failed' };
    const retry = await tell(first, failed, { objects: web('web:2'), began: '15:00' });
    expect(retry.events.map(({ details }) => details)).toEqual([[`Since revision 1: ${bump}`]]);
    const rollback = await tell(first, failed, { objects: web('web:1'), began: '15:00', description: 'Rollback to 1' });
    expect(rollback.events[0].details).toEqual([expect.stringContaining('from web:2 to web:1')]);
  });

  it("is not Kedge's because Kedge marked it as failed", async () => {
    const description = 'Kedge unstick@1.0.0, run r22222222a, asked by ana; was pending-upgrade';
    const { events } = await tell(first, { objects: web('web:2'), began: '15:00', status: 'failed', description });
    expect(events).toMatchObject([{ title: 'Upgrade began and never finished (revision 2)', run: undefined }]);
  });

  it.each([
    ['is still pending', { status: 'pending-upgrade', began: '09:00' }, 1],
    ['failed within the window', { status: 'failed', began: '13:58', modified: '14:03' }, 1],
    ['failed before it', { status: 'failed', began: '13:50', modified: '13:55' }, 0],
  ])('that began earlier and %s', async (_, spec, events) => {
    expect((await tell({ ...first, began: '08:00' }, { objects: web('web:2'), ...spec })).events).toHaveLength(events);
  });

  it('tells an uninstall at its own time', async () => {
    const info = { deleted: '2026-03-01T15:10:00Z' };
    const found = await tell({ ...first, status: 'uninstalled', modified: '15:10', info });
    expect(linesOf(found)).toEqual(['15:10 The release was uninstalled.']);
  });

  it('puts harm and images first, and shows no secret', async () => {
    const { events } = await tell(
      { objects: [configMap({ a: '1' }), secret({ password: 'quiet-harbour-4471' }), ...web('web:1'), service()] },
      {
        objects: [configMap({ a: '2' }), secret({ password: 'calm-meadow-9921' }), ...web('web:2')],
        values: { note: 'calm-meadow-9921' },
        began: '15:00',
        description: 'Upgrade "web" failed: quiet-harbour-4471 is wrong',
      },
    );
    expect(events[0].details.slice(1, 3)).toEqual(['Service/web removed', bump]);
    expect(JSON.stringify(events)).not.toMatch(/harbour|meadow/);
  });

  it('is told by its labels where its record cannot be read', async () => {
    const traces = await buildTraces({ revisions: [first, { began: '15:00' }] });
    traces.revisions.set(traces.release.newest, new KedgeError('corrupt-record', 'It is corrupt.'));
    expect(await timelineOf(traces)).toMatchObject({
      events: [{ revision: 2, outcome: 'unknown' }],
      unread: ['It is corrupt.'],
    });
  });
});

describe('what Helm has pruned', () => {
  it.each([
    ['the start of the history, in the window', [{ number: 8, began: '15:00' }], /revisions 1 to 7 of prod.shop.web/],
    ['a gap', [{ number: 1 }, { number: 3, began: '15:00' }], /revision 2 of/],
    ['all that lay in the window', [{ number: 8, began: '19:00' }], /revisions 1 to 7/],
    ['only what came before the window', [{ number: 8 }, { number: 9, began: '15:00' }], /^$/],
  ])('%s', async (_, revisions, said) => {
    expect((await tell(...revisions)).forgotten.join()).toMatch(said);
  });

  it('leaves what the oldest revision changed unknown', async () => {
    expect((await tell({ number: 8, began: '15:00' })).events[0].summary).toContain('What it changed is unknown');
  });
});

describe('the records that are read', () => {
  const revisions = ['10:00', '11:00', '12:00', '14:30', '15:00', '17:00', '18:00', '19:00', '20:00'].map((began) => ({
    began,
  }));
  it.each([
    ['those in the window, their predecessor and the deployed one', afternoon, [3, 4, 5, 9]],
    ['only the deployed one, after the last deploy', { since: at('21:00'), until: Infinity }, [9]],
  ])('are %s', async (_, window, numbers) => {
    const traces = await buildTraces({ revisions, window });
    expect(recordsToRead(traces.release, traces).map(({ number }) => number)).toEqual(numbers);
  });

  it('of a named release include those that a restore from a backup has made anew', async () => {
    const { release } = await buildTraces({ revisions });
    for (const ref of release.history) Object.assign(ref, { createdAt: at('23:00'), modifiedAt: at('23:00') });
    expect(pickRecords(release, afternoon, 100, true).candidates).toEqual(release.history);
  });

  it('are the latest of too many, and it says so', async () => {
    const window = { since: 0, until: Infinity };
    const found = await timelineOf(await buildTraces({ revisions, window, most: 2 }), { window });
    expect(found.events.map(({ revision }) => revision)).toEqual([8, 9]);
    expect(found.forgotten).toEqual([expect.stringContaining('Those up to 7 are left out')]);
  });
});
