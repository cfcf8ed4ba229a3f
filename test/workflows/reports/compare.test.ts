import { expect, it } from 'vitest';
import { fitView } from '../../../src/model/view/fit.js';
import { nextTick } from '../../../src/platform/config/cron.js';
import { currentFindings, toLatest } from '../../../src/workflows/reports/latest.js';
import { leftoversOfDeploys } from '../../../src/workflows/reports/leftovers.js';
import { failedScan } from '../../../src/workflows/reports/scan.js';
import { afterTelling, seenBy } from '../../../src/workflows/reports/seen.js';
import { parseEnd } from '../../../src/workflows/reports/snooze.js';
import { finding, scan } from '../../support/scans.js';
import { day, nothing, report, schedule } from './ticks.js';

const { seen } = report(nothing, [scan([finding('web')])], 2);

it('leads with what is new, then what changed, then what persists and since when, then what was resolved', () => {
  const before = report(nothing, [scan([finding('web'), finding('cart'), finding('api')])], 2).seen;
  const { text } = report(
    before,
    [scan([finding('web', { summary: 'Now it is 6.' }), finding('pay'), finding('api')])],
    3,
  );
  expect(text).toMatch(
    /^Report morning: 1 new, 1 changed, 1 persisting, 1 resolved\n[^]*New\n.*shop\/pay [^]*Changed\n.*shop\/web Now it is 6.\n[^]*Persisting\n.*shop\/api .* \(since 2026-03-02 08:00:00 UTC\)[^]*Resolved\n.*shop\/cart /,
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
  expect(report(seen, scans, 4, snoozes)).toMatchObject({
    changed: false,
    persisting: [],
    snoozed: [{ until: snoozes[0].until }],
  });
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
  ['2026-03-03T09:30Z', '2026-03-03T09:30:00.000Z'],
  ['2026-03-03T09:30:15.250Z', '2026-03-03T09:30:15.250Z'],
  ['2026-03-03T09:30', '2026-03-03T09:30:00.000Z'],
  ['2026-03-03T09:30:00+02:00', '2026-03-03T07:30:00.000Z'],
  ['2026-03-03T09:30-0530', '2026-03-03T15:00:00.000Z'],
  ['2026-03-03 09:30:00 UTC', '2026-03-03T09:30:00.000Z'],
])('ends a snooze until %s at %s', (text, end) => expect(parseEnd(text, day(2)).toISOString()).toBe(end));

it.each([
  ['2026-03-01', 'already'],
  ['2026-03-02T07:59Z', 'already'],
  ['2026-04-31', 'not a date'],
  ['2026-03-03T25:00Z', 'not a date'],
  ['2028-01-01T00:00Z', 'a year at most'],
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
  expect(text).toMatch(/could not confirm that all pods are ready in prod\/shop\/web\.\s+List pods for more/);
  expect(parts[0].view[0].tone).toBe('info');
});

const manyOf = (amount, make) => Array.from({ length: amount }, (_, index) => make(`app-${index}`));

it('gives each critical finding a line, new or persisting, and several in one release too', () => {
  const twins = ['a', 'b'].map((name) => critical('web', { subject: name, summary: `Service/${name} is missing.` }));
  const scans = [scan([...manyOf(30, finding), ...manyOf(12, (name) => critical(`hot-${name}`)), ...twins])];
  const first = report(nothing, scans, 2);
  for (const { text } of [first, report(first.seen, scans, 3)]) {
    expect(text.match(/\(critical/g)).toHaveLength(14);
    expect(text).toMatch(/Service\/a is missing[^]*Service\/b is missing[^]*30 findings that are not critical/);
  }
});

it('counts apart the critical findings that no message could hold, and gives the buttons to critical ones', () => {
  const old = manyOf(300, critical);
  const { seen: before } = report(nothing, [scan(old)], 2);
  const { text, parts } = report(before, [scan([...old, ...manyOf(30, (name) => finding(`new-${name}`))])], 3);
  const [, more] = /(\d+) more critical findings in prod\/shop\/app-/.exec(text);
  expect(text.match(/\(critical/g).length + Number(more)).toBe(300);
  expect(fitView(parts[0].view).cut).toBe(false);
  expect(parts.slice(2).flatMap(({ told }) => told.findings.map(({ severity }) => severity))).not.toContain('warning');
});

it('names a critical finding that could not be checked again', () => {
  const { seen: before } = report(nothing, [scan([critical('web')])], 2);
  expect(report(before, [failedScan('prod', '*', 'Down.')], 3).text).toContain('when last checked: prod/shop/web.');
});

const leftover = { release: 'shop/web', codes: ['live-drift'], subjects: [finding('web').subject] };
it.each([
  ['still differs', leftover, 0, 1],
  ['could not be compared', { ...leftover, subjects: undefined }, 0, 1],
  ['is now ignored', { ...leftover, isIgnored: true }, 0, 0],
  ['is back, while another differs', { ...leftover, subjects: ['Service/web'] }, 1, 0],
])('when a field without a finding %s', (_, each, resolved, remembered) => {
  const after = report(seen, [scan([], { leftovers: [each] })], 3);
  expect([after.resolved.length, after.seen.findings.length]).toEqual([resolved, remembered]);
});

it.each([
  ['failed', 'upgrade-failed', 'newest revision', 0],
  ['pending-upgrade', 'hook-failed', 'Job/migrate', 0],
  ['pending-upgrade', 'partly-applied', 'objects', 0],
  ['failed', 'stuck-pending', 'newest revision', 1],
  ['deployed', 'upgrade-failed', 'newest revision', 1],
  ['deployed', 'workload-failing', 'Deployment/failing', 0],
  ['deployed', 'workload-failing', 'Deployment/ready', 1],
])('with the newest revision %s, %s on %s that is no longer listed resolves %i', (status, code, subject, resolved) => {
  const { seen: before } = report(nothing, [scan([finding('web', { code, subject })])], 2);
  const leftovers = leftoversOfDeploys({
    findings: [],
    scope: { observations: [{ release: { label: 'shop/web', newest: { status } } }] },
    workloads: ['failing', 'ready'].map((state) => ({ release: 'shop/web', object: `Deployment/${state}`, state })),
  });
  expect(report(before, [scan([], { leftovers })], 3).resolved).toHaveLength(resolved);
});
