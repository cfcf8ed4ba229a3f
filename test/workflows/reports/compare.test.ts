import { expect, it } from 'vitest';
import { fitView } from '../../../src/model/view/fit.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { nextTick } from '../../../src/platform/config/cron.js';
import { compare } from '../../../src/workflows/reports/compare.js';
import { composeReport } from '../../../src/workflows/reports/compose.js';
import { currentFindings, toLatest } from '../../../src/workflows/reports/latest.js';
import { failedScan } from '../../../src/workflows/reports/scan.js';
import { afterTelling, seenBy } from '../../../src/workflows/reports/seen.js';
import { parseEnd } from '../../../src/workflows/reports/snooze.js';
import { finding, scan } from '../../support/scans.js';

const schedule = { name: 'morning', scope: '*', channel: 'C0OPS' };
const day = (number) => new Date(Date.UTC(2026, 2, number, 8));
const nothing = seenBy(schedule, undefined);

function report(seen, scans, number, snoozes = []) {
  const comparison = compare(seen, scans, snoozes, day(number));
  const parts = composeReport(schedule, day(number).getTime(), comparison);
  const told = parts.map((part) => part.told).reduce(afterTelling, seen);
  return { ...comparison, parts, seen: told, text: renderTerminal(parts[0].view) };
}
const { seen } = report(nothing, [scan([finding('web')])], 2);

it('leads with what is new, then what persists and since when, then what was resolved', () => {
  const before = report(nothing, [scan([finding('web'), finding('cart')])], 2).seen;
  const { text } = report(before, [scan([finding('web', { summary: 'Now it is 6.' }), finding('pay')])], 3);
  expect(text).toMatch(
    /^Report morning: 1 new, 1 persisting, 1 resolved\n[^]*New\n.*shop\/pay [^]*Persisting\n.*shop\/web Now it is 6. \(since 2026-03-02 08:00:00 UTC\)[^]*Resolved\n.*shop\/cart /,
  );
});

it.each([
  ['its cluster is down', failedScan('prod', '*', 'Down.')],
  ['its release is unreadable', scan([], { gaps: [{ release: 'shop/web' }] })],
  ['its diagnosis failed', scan([], { gaps: [{ codes: ['live-drift'] }] })],
  ['its namespace could not be listed', scan([], { listedOnly: ['other/web'] })],
  ['its namespace is no longer allowed', scan([], { namespaces: ['team-*'] })],
  ['only another cluster was scanned', scan([], { cluster: 'staging' })],
])('keeps a finding, unresolved, when %s', (_, blind) => {
  const after = report(seen, [blind], 3);
  expect(after.resolved).toEqual([]);
  expect(after.seen.findings).toEqual(seen.findings);
  expect(currentFindings([toLatest(blind, toLatest(scan([finding('web')]), undefined))])).toHaveLength(1);
});

it('resolves a finding despite gaps elsewhere', () => {
  const gaps = [{ release: 'shop/cart' }, { codes: ['stuck-pending'] }];
  expect(report(seen, [scan([], { gaps })], 3).resolved).toHaveLength(1);
});

it('counts going down and coming back as changes, and staying down as none', () => {
  const down = report(seen, [failedScan('prod', '*', 'Refused.')], 3);
  expect(down).toMatchObject({ changed: true, text: expect.stringContaining('Report morning: prod not checked') });
  expect(report(down.seen, [failedScan('prod', '*', 'Timed out.')], 4).changed).toBe(false);
  const back = report(down.seen, [scan([finding('web')])], 5);
  expect(back).toMatchObject({ changed: true, fresh: [], recovered: ['prod'] });
  expect(report(back.seen, [scan([finding('web')])], 6).changed).toBe(false);
});

it('brings a finding back once when its snooze ends, even between two ticks, or when it grows worse', () => {
  const snoozes = [{ ...finding('web'), until: day(5).toISOString() }];
  const scans = [scan([finding('web')])];
  expect(report(seen, scans, 4, snoozes)).toMatchObject({ changed: false, persisting: [], snoozed: snoozes });
  const back = report(seen, scans, 6, snoozes);
  expect(back.fresh).toMatchObject([{ again: 'snooze ended', since: day(2).toISOString() }]);
  expect(report(back.seen, scans, 7, snoozes).changed).toBe(false);
  expect(report(seen, [scan([finding('web', { severity: 'critical' })])], 4, snoozes).fresh).toMatchObject([
    { again: 'worse' },
  ]);
});

it('starts afresh in another channel, and forgets what has left its scope', () => {
  expect(seenBy({ ...schedule, channel: 'C0OTHER' }, seen).findings).toEqual([]);
  expect(seenBy({ ...schedule, scope: 'prod/shop/cart*' }, seen).findings).toEqual([]);
  expect(seenBy({ ...schedule, scope: 'prod/shop/w*' }, seen).findings).toHaveLength(1);
});

it('counts a finding once across reports, by the latest scan that covers it', () => {
  const wide = toLatest(scan([finding('web'), finding('cart'), finding('pay', { namespace: 'bank' })]), undefined);
  const later = toLatest(scan([finding('web')], { scope: 'prod/shop', at: day(3).toISOString() }), undefined);
  expect(currentFindings([later, wide]).map(({ release }) => release)).toEqual(['pay', 'web']);
});

it('fits the longest names and texts into a bounded number of messages, with all in the file', () => {
  const long = 'x'.repeat(5000);
  const many = (prefix) =>
    Array.from({ length: 500 }, (_, index) =>
      finding(`${prefix}${index}`.padEnd(53, 'r'), {
        namespace: 'n'.repeat(63),
        summary: long.slice(0, 600),
        cause: index === 0 ? long : 'Unknown.',
        evidence: index === 0 ? Array(40).fill(long) : [],
      }),
    );
  const down = Array.from({ length: 30 }, (_, index) => failedScan(`edge-${index}`, '*', long));
  const before = report(nothing, [scan([...many('old'), ...many('gone')])], 2).seen;
  const { parts, seen: after } = report(before, [scan([...many('old'), ...many('new')]), ...down], 3);
  expect(parts.map((part) => ('file' in part ? 'file' : fitView(part.view).cut))).toEqual([
    false,
    'file',
    false,
    false,
    false,
    false,
  ]);
  expect(parts[1].file.content).toContain('new499r');
  expect(after.findings).toHaveLength(1000);
  // Without the file, only what a message spelled out has been seen.
  expect(afterTelling(before, parts[0].told).findings).toHaveLength(1000 + 6 - 3);
});

it.each([
  ['2026-03-02', '2026-03-02T23:59:59.000Z'],
  ['7d', '2026-03-09T08:00:00.000Z'],
])('ends a snooze until %s at %s', (text, end) => expect(parseEnd(text, day(2)).toISOString()).toBe(end));

it.each([
  ['2026-03-01', 'already'],
  ['2026-04-31', 'not a date'],
  ['99999999999999d', 'a year at most'],
])('refuses a snooze until %s', (text, problem) => expect(() => parseEnd(text, day(2))).toThrow(problem));

it.each(['0 9', '0 0 31 2 *', '61 * * * *', '2027-01-01T09:00:00', '0 0 9 * * * 2027'])('refuses the cron %s', (cron) =>
  expect(() => nextTick(cron)).toThrow(/five fields|not a cron/),
);

const critical = (release, facts) => finding(release, { severity: 'critical', ...facts });

it('puts an outage before a blocked deploy, in a report and in what the App Home is given', () => {
  const found = scan([critical('blocked'), critical('down', { outage: true })]);
  expect(report(nothing, [found], 2).text).toMatch(/shop\/down .*\(outage\)\n.*shop\/blocked .*\(critical\)/);
  expect(currentFindings([toLatest(found, undefined)]).map(({ outage }) => outage)).toEqual([false, true]);
});

it('leads again with a finding that has become an outage, unless its summary could not have said so', () => {
  const before = report(nothing, [scan([critical('web')])], 2).seen;
  const down = [scan([critical('web', { outage: true })])];
  expect(report(before, down, 3).fresh).toMatchObject([{ again: 'worse' }]);
  const released = { ...before, findings: before.findings.map((each) => ({ ...each, outage: undefined })) };
  expect(report(released, down, 3).fresh).toEqual([]);
});

it("neither repeats nor resolves a finding that has become another's evidence", () => {
  const cause = finding('web', { code: 'workload-failing', subject: 'Deployment/web' });
  const folded = scan([cause, finding('web', { severity: 'info', partOf: cause })]);
  const during = report(seen, [folded], 3);
  expect(during).toMatchObject({ fresh: [{ code: 'workload-failing' }], persisting: [], resolved: [] });
  expect(currentFindings([toLatest(folded, undefined)])).toHaveLength(1);
  expect(report(during.seen, [scan([])], 4).resolved).toHaveLength(2);
});

it('is not green while pods are not known to be ready', () => {
  const { text, parts } = report(nothing, [scan([], { unconfirmed: ['shop/web'], notes: ['List pods for more.'] })], 2);
  expect(text).toMatch(/Not all pods are known to be ready in prod\/shop\/web\.\s+List pods for more/);
  expect(parts[0].view[0].tone).toBe('info');
});
