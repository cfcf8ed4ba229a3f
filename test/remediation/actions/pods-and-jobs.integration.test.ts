import { beforeAll, describe, it } from 'vitest';
import { waitFor } from '../../../lab/processes.js';
import { cronJob, newRelease, teamMember, user, workload } from './support.js';

const SIZE = 'spec.resources.requests.storage';
const set = `inputs:
  object: {type: object, description: Which.}
  field: {type: field, description: Which.}
  value: {type: json, description: What.}
steps:
  - {action: patch, with: {object: "\${{ inputs.object }}", field: "\${{ inputs.field }}", value: "\${{ inputs.value }}"}}
checks:
  - {check: field, with: {object: "\${{ inputs.object }}", field: "\${{ inputs.field }}", equals: "\${{ inputs.value }}"}}
`;
const claims = (name) => [
  { metadata: { name }, spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } },
];
const named = (name, object) => ({ ...object, metadata: { name } });
const budget = {
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: { name: 'db' },
  spec: { minAvailable: 1, selector: { matchLabels: { app: 'db' } } },
};
let app, team;
const podOf = async (start) => (await app.pods()).find(({ metadata }) => metadata.name.startsWith(start)).metadata;

beforeAll(async () => {
  app = await newRelease(4);
  team = await teamMember({
    set,
    'too-much':
      'steps:\n  - {action: delete-pod, with: {object: Pod/store-0}}\n  - {action: wait, with: {object: StatefulSet/store}}\n',
    'job-then-fail': `steps:
  - {action: suspend, with: {object: CronJob/busy}}
  - {action: run-job, with: {object: CronJob/busy}}
checks:
  - {check: field, with: {object: CronJob/busy, field: status.never}}
`,
  });
  // Its pods carry the labels of the first release's Deployment.
  const neighbour = [named('twin', workload('StatefulSet', { app: 'web' }, { volumeClaimTemplates: claims('data') }))];
  await Promise.all([
    app.deploy([
      workload('Deployment', { app: 'web' }),
      named('db', workload('StatefulSet', { app: 'db' })),
      named('store', workload('StatefulSet', { app: 'store' }, { volumeClaimTemplates: claims('data') })),
      budget,
      cronJob('backup', 'job:busy-1', {
        labels: { 'app.kubernetes.io/managed-by': 'Helm', 'app.kubernetes.io/instance': 'app' },
      }),
      cronJob('broken', 'job:crash'),
      cronJob('busy', 'job:busy', {}, { concurrencyPolicy: 'Forbid' }),
      cronJob('nightly', 'job:1'),
    ]),
    app.helm('install', 'other', await app.chartOf(neighbour), '--disable-openapi-validation'),
  ]);
  await waitFor(
    'the pods',
    async () => (await app.pods()).filter(({ status }) => status.phase === 'Running').length === 4,
  );
});

describe('delete-pod', () => {
  it('keeps to a disruption budget, and otherwise waits for the replacement', async ({ expect }) => {
    const { uid } = await podOf('db-0');
    expect(await user.refusalOf('delete-pod', app.address, 'object=pod/db-0')).toContain(
      'PodDisruptionBudget/db allows no further disruption',
    );
    const run = await user.run('delete-pod', app.address, 'object=pod/db-0', 'ignoreBudget=true');
    expect(run.warnings).toContain('Downtime: Pod/db-0 is the last ready pod of StatefulSet/db.');
    expect(run.result.details).toContain('Checked: StatefulSet/db: 1 of 1 pod ready.');
    expect((await podOf('db-0')).uid).not.toBe(uid);
    await expect(user.undo(run)).rejects.toThrow('cannot be undone');
  });

  it('refuses a later step that would run before the deletion', async ({ expect }) => {
    expect(await team.refusalOf('too-much', app.address)).toContain('deletions always come last');
  });
});

describe('run-job', () => {
  it('makes the Job that kubectl makes, waits for its end, and leaves no drift', async ({ expect }) => {
    const run = await user.run('run-job', app.address, 'object=CronJob/backup');
    const { object, changes } = run.plan.steps[0];
    expect(run.result.details).toContain(`Checked: ${object}: complete.`);
    const { metadata } = JSON.parse(
      await app.kubectl('create', 'job', object.slice(4), '--from=cronjob/backup', '--dry-run=client', '-o=json'),
    );
    expect((await app.get(object)).metadata).toMatchObject({
      labels: metadata.labels,
      annotations: metadata.annotations,
      ownerReferences: metadata.ownerReferences,
    });
    expect(changes[0].after.spec).toEqual((await app.get('cronjob/backup')).spec.jobTemplate.spec);
    const seen = [await user.command('drift', app.address), await user.explain('-n', app.namespace)];
    expect(JSON.stringify(seen)).not.toContain(object);
    await expect(user.undo(run)).rejects.toThrow('what a Job does cannot be undone');
  });

  it('says that a Job failed', async ({ expect }) => {
    const { state, result } = await user.command('run', 'run-job', app.address, 'object=CronJob/broken', '--yes');
    expect([state, result.message]).toEqual([
      'needs-attention',
      expect.stringMatching(/has not completed: failed.*exit code 1/),
    ]);
  });

  it('leaves a running Job, and the steps before it, when the run is reverted', async ({ expect }) => {
    const { state, result } = await team.command('run', 'job-then-fail', app.address, '--yes');
    expect([state, result.details]).toEqual([
      'needs-attention',
      [expect.stringContaining('has not ended. Kedge did not stop it')],
    ]);
    expect((await app.get('cronjob/busy')).spec.suspend).toBe(true);
    expect(await user.refusalOf('run-job', app.address, 'object=CronJob/busy')).toMatch(
      /Job\/busy-manual-\w+ of .* concurrencyPolicy is Forbid/,
    );
  });
});

it('suspends a CronJob, and undoes that', async ({ expect }) => {
  const run = await user.run('suspend-cronjob', app.address, 'object=cj/nightly');
  expect((await app.get('cronjob/nightly')).spec.suspend).toBe(true);
  await user.undo(run);
  expect((await app.get('cronjob/nightly')).spec.suspend).toBe(false);
});

describe("a release's runbook", () => {
  const patch = (object, field, value) => [
    'set',
    app.address,
    `object=${object}`,
    `field=${field}`,
    `value="${value}"`,
  ];

  it("grows the claim of one of its StatefulSets, and no neighbour's", async ({ expect }) => {
    const run = await team.run(...patch('pvc/data-store-0', SIZE, '2Gi'));
    expect(run.plan.steps[0].irreversible).toBe(true);
    expect((await app.get('pvc/data-store-0')).spec.resources.requests.storage).toBe('2Gi');
    for (const object of ['pvc/data-twin-0', 'Pod/twin-0'])
      expect(await team.refusalOf(...patch(object, 'metadata.labels.a', 'b'))).toContain(
        `belongs to release ${app.namespace}/other`,
      );
  });

  it('takes a pod out of its Deployment, checks it, and undoes that only while no other release has it', async ({
    expect,
  }) => {
    const pod = `Pod/${(await podOf('web-')).name}`;
    const run = await team.run(...patch(pod, 'metadata.labels.app', 'quarantine'));
    await waitFor('its release by the ReplicaSet', async () => !(await app.get(pod)).metadata.ownerReferences);
    expect(await team.refusalOf(...patch(pod, 'metadata.labels.a', 'b'))).toContain(`owns ${pod}`);
    await app.kubectl('annotate', pod, 'meta.helm.sh/release-name=other');
    await expect(team.undo(run)).rejects.toThrow(`now belongs to release ${app.namespace}/other`);
    await app.kubectl('annotate', pod, 'meta.helm.sh/release-name-');
    await team.undo(run);
  });
});
