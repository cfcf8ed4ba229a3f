import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { buildObservation } from '../../../lab/builders/observation.js';
import { liveDrift } from '../../../src/analysis/explain/diagnoses/live-drift.js';
import { toFinding } from '../../../src/analysis/explain/explain-scope.js';
import { maskConclusion } from '../../../src/analysis/explain/mask-conclusion.js';
import { failureState } from '../../../src/analysis/explain/workloads/failure-state.js';
import { consolidate } from '../../../src/model/finding/consolidate.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { byKey, summaryOf, withParts } from '../../../src/workflows/reports/finding-summary.js';
import { currentFindings, toLatest } from '../../../src/workflows/reports/latest.js';
import { leftoversOfDeploys } from '../../../src/workflows/reports/leftovers.js';
import { isSnoozed } from '../../../src/workflows/reports/snooze.js';
import { snoozeView, withStatus } from '../../../src/workflows/reports/snooze-status.js';
import { configMap, deployment, secret } from '../../support/objects.js';
import { finding, scan } from '../../support/scans.js';
import { day, nothing, report } from './ticks.js';

const FIELDS = {
  replicas: ['Deployment/web', 'spec.replicas'],
  mode: ['ConfigMap/settings', 'data.mode'],
  colour: ['ConfigMap/settings', 'data.colour'],
  file: ['ConfigMap/settings', 'data.file'],
  password: [`Secret/${secret({}).metadata.name}`, 'data.password'],
};
const fileOf = (last) => `${'a setting\n'.repeat(40)}${last}\n`;

/** The scan of a release with these hand edits, by the product's own diagnosis. */
async function drifted(values, at = '2026-03-01T10:00:00Z') {
  const objects = [
    deployment(),
    configMap({ mode: 'safe', colour: 'blue', file: fileOf('off') }),
    secret({ password: 'quiet-harbour-4471' }),
  ];
  const edits = Object.entries(values).map(([name, value]) => {
    const [object, field] = FIELDS[name];
    return { object, field, value };
  });
  const built = await buildObservation({ revisions: [{ objects }], edits });
  const about = { ...built, drift: built.drift.map((each) => ({ ...each, at })) };
  const conclusions = consolidate(liveDrift.diagnose(about).map((each) => maskConclusion({ ...each, about })));
  return [scan(liveDrift.merge(conclusions).map((each) => toFinding(each, 'prod')))];
}

const snoozesOf = ([{ findings }]) =>
  withParts(findings).map((each) => ({
    ...summaryOf(each),
    by: { name: 'sam' },
    reason: 'load test',
    until: day(9).toISOString(),
  }));
const headline = ({ text }) => /^Report morning: (.*)/.exec(text)[1];

describe.each([
  ['another value', { mode: 'fast' }, { mode: 'turbo' }, '1 changed', '1 changed'],
  ['another line, deep in a file', { file: fileOf('on') }, { file: fileOf('auto') }, '1 changed', '1 changed'],
  ['the same hotfix', { mode: 'fast', replicas: 5 }, { mode: 'fast', replicas: 5 }, '1 persisting', '1 snoozed'],
  ['another value in a hotfix', { mode: 'fast', replicas: 5 }, { mode: 'fast', replicas: 6 }, '1 changed', '1 changed'],
  ['a second field', { mode: 'fast' }, { mode: 'fast', replicas: 5 }, '1 changed', '1 changed'],
  ['a further field', { mode: 'a', replicas: 5 }, { mode: 'a', replicas: 5, colour: 'red' }, '1 changed', '1 changed'],
  ['one field back', { mode: 'a', replicas: 5 }, { mode: 'a' }, '1 persisting, 1 resolved', '1 resolved, 1 snoozed'],
  ['all fields back', { mode: 'a', replicas: 5 }, {}, '1 resolved', '1 resolved'],
])('after %s', (_, before, after, awake, snoozed) => {
  it(`a report says ${awake}, once`, async () => {
    const first = report(nothing, await drifted(before), 2);
    expect(headline(first)).toBe('1 new');
    const second = report(first.seen, await drifted(after), 3);
    expect([headline(second), second.changed]).toEqual([awake, awake !== '1 persisting']);
    expect(report(second.seen, await drifted(after), 4).changed).toBe(false);
  });

  it(`a snoozed one says ${snoozed}, and the App Home agrees`, async () => {
    const [was, is] = [await drifted(before), await drifted(after)];
    expect(headline(report(report(nothing, was, 2).seen, is, 3, snoozesOf(was)))).toBe(snoozed);
    const current = currentFindings([toLatest(is[0], undefined)]);
    expect(current.some((each) => isSnoozed(byKey(snoozesOf(was)), each, day(3)))).toBe(snoozed.includes('snoozed'));
  });
});

it('says which field of a hotfix changed, and in the thread what it was', async () => {
  const { seen } = report(nothing, await drifted({ mode: 'fast', replicas: 5 }), 2);
  const { text, parts } = report(seen, await drifted({ mode: 'turbo', replicas: 5 }), 3);
  expect(text).toMatch(/Changed\n.*Since the last report: ConfigMap\/settings data.mode is turbo/);
  expect(renderTerminal(parts.at(-1).view)).toMatch(/Before: ConfigMap\/settings data.mode is fast/);
});

it('sees a secret change by the time of its write, and stores nothing that depends on its value', async () => {
  const stored = async (password, at) => report(nothing, await drifted({ password: btoa(password) }, at), 2).seen;
  const seen = await stored('1234', '2026-03-01T10:00:00Z');
  expect(await stored('9876', '2026-03-01T10:00:00Z')).toEqual(seen);
  expect(headline(report(seen, await drifted({ password: btoa('9876') }, '2026-03-02T10:00:00Z'), 3))).toBe(
    '1 changed',
  );
});

it.each([
  ['Revision 3 failed at its hook.', 'Revision 4 failed at its hook.', true],
  ['It runs chart web 1.2.0.', 'It runs chart web 1.3.0.', true],
  ['It is used by Deployment/a.', 'It is used by Deployment/a and Deployment/b.', true],
  ['Revision 3 of Job/x failed.', 'Job/x did not succeed (in revision 3).', false],
  ['2 of 3 pods did not restart.', '1 of 4 pods did not restart.', false],
  ['It matches only 2 old pods, after 7 restarts.', 'It matches only 1 old pod, after 9 restarts.', false],
  ['Seen at 2026-03-01 10:00:00 UTC, 5m ago.', 'Seen at 2026-03-02 11:00:00 UTC, 1h5m ago.', false],
])('without a state, "%s" to "%s" is a change: %s', (before, after, isChange) => {
  const scans = (summary) => [scan([finding('web', { code: 'any', summary })])];
  expect(report(report(nothing, scans(before), 2).seen, scans(after), 3).changed).toBe(isChange);
});

it("counts a change in a finding's consequence as its own, under a snooze too", () => {
  const cause = finding('web', { code: 'workload-failing', subject: 'Deployment/web' });
  const scans = (state) => [scan([cause, finding('web', { code: 'upgrade-failed', state, partOf: cause })])];
  const [{ seen }, snoozes] = [report(nothing, scans('revision 2'), 2), snoozesOf(scans('revision 2'))];
  expect(headline(report(seen, scans('revision 2'), 3, snoozes))).toBe('1 snoozed');
  expect(headline(report(seen, scans('revision 3'), 3, snoozes))).toBe('1 changed');
});

it.each([
  [{ reason: 'not-ready', pods: ['web-b', 'web-c'] }, 'web:1', true],
  [{ reason: 'crash' }, 'web:2', false],
  [{ reason: 'unschedulable' }, 'web:1', false],
])('a crash loop that becomes %j on %s is the same failure: %s', (problem, image, isSame) => {
  const stateOf = (each, used) =>
    failureState([{ name: 'Deployment/web', live: deployment({}, { image: used }), problem: each }]);
  expect(stateOf(problem, image) === stateOf({ reason: 'crash', pods: ['web-a'] }, 'web:1')).toBe(isSame);
});

it.each([
  [{ mode: 'fast' }, 'hiding', /is snoozed\.\nAt 2026-03-02 08:00:00 UTC: .* is fast/],
  [{ mode: 'turbo' }, 'changed', /has changed since[^]*At .* is turbo[^]*When snoozed: .* is fast/],
  [{ mode: 'fast', replicas: 5 }, 'partial', /still shows in reports/],
  [{}, 'unlisted', /does not list this finding\.\nWhen snoozed: .* is fast/],
])('lists a snooze of fast, with %j live, as %s', async (live, status, words) => {
  const [latest] = await drifted(live);
  const [listed] = withStatus(snoozesOf(await drifted({ mode: 'fast' })), [toLatest(latest, undefined)], day(3));
  expect(listed.status).toBe(status);
  expect(renderTerminal(snoozeView(listed))).toMatch(words);
});

it('does not say that reports show a field which a newer snooze hides', async () => {
  const live = await drifted({ mode: 'turbo', replicas: 5 });
  const snoozes = [...snoozesOf(await drifted({ mode: 'fast' })), ...snoozesOf(live)];
  const listed = withStatus(snoozes, [toLatest(live[0], undefined)], day(3));
  expect(listed.map(({ status }) => status)).toEqual(['replaced', 'hiding']);
});

describe('what format 1 stored', () => {
  const sample = (name) =>
    JSON.parse(readFileSync(new URL(`../../fixtures/format-1/report-${name}.json`, import.meta.url), 'utf8'));
  const [seen, snooze] = [sample('seen'), sample('snooze')];
  const worded = (stored, subject, words) => ({ ...stored, subject, summary: `${subject} ${words}` });
  const mode = (stored) => worded(stored, 'ConfigMap/settings data.mode', 'is fast live, safe in the record.');
  const file = (stored) =>
    worded(stored, 'ConfigMap/settings data.file', 'differs from line 41, which is on live, off in the record.');

  // prettier-ignore
  it.each([
    ['the same value', [], { replicas: 5 }, '1 persisting', '1 snoozed'],
    ['another value', [], { replicas: 50 }, '1 changed', '1 changed'],
    ['the same fields, now one hotfix', [mode, file], { replicas: 5, mode: 'fast', file: fileOf('on') }, '1 persisting', '1 snoozed'],
    ['another value in that hotfix', [mode], { replicas: 5, mode: 'faster' }, '1 changed', '1 changed'],
    ['another line in that hotfix', [file], { replicas: 5, file: fileOf('all') }, '1 changed', '1 changed'],
    ['a further field', [], { replicas: 5, mode: 'fast' }, '1 changed', '1 changed'],
  ])('meets %s', async (_, others, live, awake, snoozed) => {
    const withOthers = (stored) => [stored, ...others.map((other) => other(stored))];
    const before = { ...seen, findings: withOthers(seen.findings[0]) };
    const told = report(before, await drifted(live), 3);
    expect([headline(told), told.changed]).toEqual([awake, awake === '1 changed']);
    expect([...told.fresh, ...told.persisting]).toMatchObject([{ since: seen.findings[0].since }]);
    expect(headline(report(before, await drifted(live), 3, withOthers(snooze)))).toBe(snoozed);
  });

  it('takes the first value that it meets where its words name none, and no other afterwards', async () => {
    const vague = (stored) => ({ ...stored, summary: 'It differs.' });
    const first = report({ ...seen, findings: seen.findings.map(vague) }, await drifted({ replicas: 7 }), 3, [
      vague(snooze),
    ]);
    expect(first.changed).toBe(false);
    const [known, later] = [{ ...seen, findings: first.upkeep.seen }, await drifted({ replicas: 8 })];
    expect([[], first.upkeep.snoozes].map((snoozes) => headline(report(known, later, 4, snoozes)))).toEqual([
      '1 changed',
      '1 changed',
    ]);
  });

  it.each([
    ['Revision 3 of web-2 did not deploy.', false],
    ['The upgrade failed.', false],
    ['Revision 4 failed.', true],
  ])('holds "The upgrade to revision 3 failed." against "%s"', (summary, isChange) => {
    const identity = { code: 'upgrade-failed', subject: 'newest revision' };
    const findings = [{ ...seen.findings[0], ...identity, summary: 'The upgrade to revision 3 failed.' }];
    const now = finding('web', { ...identity, summary, state: summary });
    expect(report({ ...seen, findings }, [scan([now])], 3).changed).toBe(isChange);
  });
});

describe('a fix that the source lacks', () => {
  const owed = (age, facts) =>
    finding('web', {
      code: 'fix-not-in-source',
      severity: 'info',
      subject: 'run r1',
      state: 'Service/web spec.type',
      summary: `The next deploy may undo a fix from ${age} ago.`,
      ...facts,
    });
  const noise = Array.from({ length: 12 }, (_, index) => finding(`other-${index}`));

  it('is listed with its age, however many warnings there are, and is no change for growing older', () => {
    const first = report(nothing, [scan([...noise, owed('2 hours')])], 1);
    const second = report(first.seen, [scan([...noise, owed('3 days')])], 4);
    expect(second.text).toMatch(/Fixes to commit\n.*prod\/shop\/web The next deploy may undo a fix from 3 days ago/);
    expect(second.changed).toBe(false);
  });

  it('is listed too where it is part of drift', () => {
    const partOf = { code: 'live-drift', subject: 'Deployment/web spec.replicas' };
    expect(report(nothing, [scan([finding('web'), owed('3 days', { partOf })])], 1).text).toMatch(
      /Fixes to commit\n.*3 days/,
    );
  });

  it('is resolved by a deploy that has it, and not by one that undoes it', () => {
    const { seen } = report(nothing, [scan([owed('2 hours')])], 1);
    expect(report(seen, [scan([])], 2).resolved).toHaveLength(1);
    const findings = [owed('', { code: 'fix-undone', severity: 'warning' })];
    const leftovers = leftoversOfDeploys({ scope: { observations: [] }, workloads: [], findings });
    expect(report(seen, [scan(findings, { leftovers })], 2).resolved).toEqual([]);
  });
});
