import { expect, it } from 'vitest';
import { buildAttempt, buildObservation } from '../../lab/builders/observation.js';
import { messageBlocks } from '../../lab/slack/block-kit.js';
import { diffView } from '../../src/analysis/diff/diff-view.js';
import { diffRevisions } from '../../src/analysis/diff/release-diff.js';
import { driftView, toDriftResult } from '../../src/analysis/drift/drift-view.js';
import { fieldDropped } from '../../src/analysis/explain/diagnoses/field-dropped.js';
import { liveDrift } from '../../src/analysis/explain/diagnoses/live-drift.js';
import { stuckPending } from '../../src/analysis/explain/diagnoses/stuck-pending.js';
import { toFinding } from '../../src/analysis/explain/explain-scope.js';
import { explainView } from '../../src/analysis/explain/explain-view.js';
import { helpView } from '../../src/commands/help.js';
import { resultOf } from '../../src/model/run/run.js';
import { runView } from '../../src/model/run/run-view.js';
import { renderBlockKit } from '../../src/model/view/block-kit.js';
import { fitView } from '../../src/model/view/fit.js';
import { renderTerminal } from '../../src/model/view/terminal.js';
import { offersIn } from '../../src/model/view/view.js';
import { compare } from '../../src/workflows/reports/compare.js';
import { composeReport } from '../../src/workflows/reports/compose.js';
import { failedScan } from '../../src/workflows/reports/scan.js';
import { runMessage } from '../../src/workflows/runs/run-message.js';
import { noticeView } from '../../src/workflows/runs/run-notices.js';
import { giveUp, markStale } from '../../src/workflows/runs/transitions.js';
import { configMap, deployment, secret, service } from '../support/objects.js';
import { approver, storedRun } from '../support/runs.js';
import { finding, scan } from '../support/scans.js';

// The main replies, whole, so that a change of wording shows in review. To accept one: npm run test:unit -- --update

const ip = '203.0.113.22';
const login = (password) => secret({ password });
const seen = await buildObservation({
  revisions: [
    {
      objects: [
        service({ loadBalancerIP: ip }),
        deployment(),
        configMap({ mode: 'safe' }),
        login('quiet-harbour-4471'),
      ],
      values: { service: { ip } },
    },
    {
      objects: [service(), deployment({}, { image: 'web:2' }), configMap({ mode: 'safe' }), login('calm-meadow-9921')],
    },
  ],
  edits: [{ object: 'ConfigMap/settings', field: 'data.mode', value: 'fast' }],
});
const healthy = await buildObservation({ revisions: [{ objects: [deployment()] }] });
const pending = await buildAttempt({
  revisions: [
    { objects: [deployment()] },
    { objects: [deployment({}, { image: 'web:2' })], status: 'pending-upgrade', description: 'Preparing upgrade' },
  ],
});

const findingsOf = (about, diagnosis, extra) =>
  diagnosis.diagnose(about, extra).map((each) => toFinding({ ...each, about }, 'prod'));
const findings = [...findingsOf(seen, fieldDropped), ...findingsOf(seen, liveDrift)];
const scopes = [{ declared: [], cluster: { name: 'prod' }, releases: [healthy.release] }];
const unchecked = [
  { cluster: 'prod', reason: 'Missing permission on cluster prod: list secrets in namespace billing.' },
];
const workload = (object, state, progress) => ({ release: 'shop/web', object, state, progress });
const [before, after] = seen.history.map(({ revision }) => revision);

function report() {
  const [schedule, now] = [{ name: 'morning', scope: '*', channel: 'C0OPS' }, new Date('2026-03-02T08:00:00Z')];
  const told = ['api', 'cart'].map((name) => ({ ...finding(name), since: '2026-03-01T08:00:00Z' }));
  const scans = [scan([...findings, finding('api')]), failedScan('staging', '*', 'It did not answer in 30 s.')];
  return composeReport(schedule, now.getTime(), compare({ findings: told, unchecked: [] }, scans, [], now));
}

const views = {
  'explain-findings': explainView(findings, [], scopes),
  'explain-overview': explainView(
    [findings[0], finding('api'), findings[1], finding(null, { namespace: 'billing', severity: 'info' })],
    [],
    [{ ...scopes[0], releases: Array(5).fill(healthy.release) }],
    [],
    [],
    'overview',
  ),
  'explain-pending': explainView(findingsOf(pending.seen, stuckPending, { ...pending.attempt, hooks: [] }), [], scopes),
  'explain-no-findings': explainView([], [], scopes, [], [workload('Deployment/web', 'ready', '2 of 2 pods ready')]),
  'explain-still-starting': explainView(
    [],
    [],
    scopes,
    [],
    [
      workload('Deployment/web', 'under-way', '1 of 2 pods ready'),
      workload('StatefulSet/db', 'ready', '1 of 1 pod ready'),
    ],
  ),
  'explain-pods-unread': explainView(
    [],
    [],
    scopes,
    ['With permission to list pods, Kedge could also check that pods work.'],
    [workload('Deployment/web', 'unread', '0 of 2 pods ready')],
  ),
  'explain-unchecked': explainView([], unchecked, scopes),
  'drift-found': driftView([toDriftResult(seen)]),
  'drift-in-sync': driftView([toDriftResult(healthy)]),
  diff: diffView(
    await diffRevisions(seen.release, before, after, {
      context: 3,
      suppress: [],
      hooks: 'all',
      reader: { readsFreeText: true },
    }),
  ),
  report: fitView(report()[0].view).shown,
  'report-thread': report().at(-1).view,
};

const approved = { approvers: [approver] };
const runs = {
  'run-awaiting-approval': storedRun(),
  'run-succeeded': storedRun({
    ...approved,
    state: 'succeeded',
    result: resultOf('Applied and verified as revision 3.'),
    afterwards: {
      summary: 'prod/shop/gitlab still has 1 finding (warning).',
      details: [findings[1].summary],
    },
  }),
  'run-stale': storedRun({
    ...approved,
    ...markStale(storedRun(), 'Revision 3 was written after the plan was made.', { journal: 'absent' }).run,
  }),
  'run-needs-attention': storedRun({
    ...approved,
    ...giveUp(storedRun({ state: 'running' }), 'The cluster does not answer.', false, { journal: 'absent' }).run,
  }),
};

function withButtons(view) {
  const suggested = offersIn(view);
  // A real button carries a random id. Here the id is its command, so that a change of that shows too.
  return renderBlockKit(fitView(view).shown, new Map(suggested.map((each) => [each, each.command.join(' ')])));
}

it.each([
  ...Object.entries(views).map(([name, view]) => [name, view, withButtons(view)]),
  ...Object.entries(runs).map(([name, run]) => [name, runView(run), runMessage(run)]),
  ['run-stale-notice', noticeView(runs['run-stale']), withButtons(noticeView(runs['run-stale']))],
  ['help', helpView('', 'terminal'), withButtons(helpView('', 'slack'))],
])('words %s as before', async (name, view, message) => {
  expect(messageBlocks.safeParse(message.blocks).error).toBeUndefined();
  await expect(renderTerminal(view)).toMatchFileSnapshot(`golden/${name}.txt`);
  await expect(`${JSON.stringify(message, null, 2)}\n`).toMatchFileSnapshot(`golden/${name}.json`);
});
