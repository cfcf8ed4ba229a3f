import { expect, it } from 'vitest';
import { consolidate } from '../../../src/model/finding/consolidate.js';

const conclusion = (code, more = {}) => ({
  code,
  severity: 'warning',
  subject: 'web',
  summary: `${code}.`,
  cause: '',
  evidence: [`${code} seen`],
  ...more,
});
const rollback = (to) => ({ runbook: 'rollback', inputs: { to }, label: `Roll back to revision ${to}` });
const finish = { runbook: 'finish-upgrade', inputs: {}, label: 'Finish' };

it('makes a consequence, and its consequences, the evidence of their cause', () => {
  expect(
    consolidate([
      conclusion('failed', { explains: [{ code: 'mixed' }], remedies: [finish] }),
      conclusion('mixed', { severity: 'critical' }),
      conclusion('hook', { explains: [{ code: 'failed' }] }),
    ]),
  ).toMatchObject([
    { code: 'hook', severity: 'critical', evidence: ['hook seen', 'failed.', 'failed seen', 'mixed.', 'mixed seen'] },
    { code: 'failed', severity: 'info', remedies: [], partOf: { code: 'hook', subject: 'web' } },
    { code: 'mixed', severity: 'info', partOf: { code: 'hook', subject: 'web' } },
  ]);
});

it('leaves a finding about another subject alone', () => {
  const found = consolidate([conclusion('a', { explains: [{ code: 'b', subject: 'db' }] }), conclusion('b')]);
  expect(found.map(({ severity }) => severity)).toEqual(['warning', 'warning']);
});

it('takes the earlier of two that explain each other for the cause', () => {
  const found = consolidate([
    conclusion('a', { explains: [{ code: 'b' }] }),
    conclusion('b', { explains: [{ code: 'a' }] }),
  ]);
  expect(found.map(({ code, partOf }) => [code, partOf?.code])).toEqual([
    ['a', undefined],
    ['b', 'a'],
  ]);
});

it('says an outage first, and ranks it above a blocked deploy', () => {
  const [first] = consolidate([
    conclusion('blocked', { severity: 'critical' }),
    conclusion('selector', { explains: [{ code: 'down' }] }),
    conclusion('down', { severity: 'critical', outage: true }),
  ]);
  expect(first).toMatchObject({ code: 'selector', summary: 'down. selector.', outage: true, severity: 'critical' });
});

it('offers each fix once, and none that any evidence rules out', () => {
  const found = consolidate([
    conclusion('a', { remedies: [finish, rollback(1), rollback(2)] }),
    conclusion('b', { remedies: [rollback(1)], rulesOut: [{ runbook: 'finish-upgrade' }, rollback(2)] }),
  ]);
  expect(found.map(({ remedies }) => remedies)).toEqual([[rollback(1)], []]);
});
