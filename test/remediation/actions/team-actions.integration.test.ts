import { beforeAll, describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { waitFor } from '../../../lab/processes.js';
import { runConfirmed } from '../../support/in-process.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { teamWith } from '../../support/runbook-files.js';
import { installShop } from '../../support/shop.js';

const web = 'object: Deployment/web';
const image = 'field: "spec.template.spec.containers[name=web].image"';
let env;
beforeAll(async () => {
  env = await teamWith({
    hotfix: `inputs:
  image: {type: string, description: The image.}
preconditions:
  - {check: status, with: {oneOf: [deployed]}}
  - {check: field, with: {object: ConfigMap/settings, field: data.colour, equals: blue}, otherwise: Paint it blue first.}
steps:
  - {action: patch, with: {${web}, ${image}, expect: "web:1", value: "\${{ inputs.image }}"}}
  - {action: scale, with: {${web}, replicas: 3}}
  - {action: restart, with: {${web}}}
`,
    bounce: `inputs:
  timeout: {type: string, description: How long.}
steps:
  - {action: scale, with: {${web}, replicas: 0}}
  - {action: wait, with: {${web}, timeout: "\${{ inputs.timeout }}"}}
  - {action: scale, with: {${web}, replicas: 2}}
`,
    doomed: `steps:
  - {action: patch, with: {${web}, field: 'spec.template.spec.containers[name=web].livenessProbe', value: {tcpSocket: {port: 80}}}}
  - {action: patch, with: {object: ConfigMap/settings, field: data.colour, remove: true}}
checks:
  - {check: field, with: {${web}, field: status.readyReplicas}}
`,
    set: `inputs:
  object: {type: object, description: Which.}
  field: {type: field, description: Which.}
  value: {type: json, description: What.}
steps:
  - {action: patch, with: {object: "\${{ inputs.object }}", field: "\${{ inputs.field }}", value: "\${{ inputs.value }}"}}
`,
  });
});
const run = (...args) => runConfirmed(['run', ...args], { env });
const content = ({ spec, data, metadata }) => ({
  spec,
  data,
  owners: metadata.managedFields.map(({ manager, fieldsV1 }) => [manager, fieldsV1]),
});

describe.concurrent.each(helmMajors)('on Helm %i', (major) => {
  it('patches, scales and restarts, and Helm still works', async () => {
    const shop = await installShop({ major });
    const { json } = await run('hotfix', shop.release, 'image=web:1-fix');
    expect(json.state).toBe('succeeded');
    expect(json.plan.steps.map(({ restartsPods }) => restartsPods)).toEqual([true, false, true]);
    const drift = (await kedge(['drift', shop.release, '-o', 'json'])).json.releases[0].drift;
    expect(drift.map(({ live }) => live)).toEqual([3, 'web:1-fix']);
    expect((await run('hotfix', shop.release, 'image=web:3')).error).toContain(
      'is web:1-fix, which is not what this runbook expects',
    );

    expect(await shop.upgrade('image=web:2', 'replicas=4')).toMatchObject({ code: 0 });
    const { spec } = await lab.get(shop.namespace, 'deployment/web');
    expect([spec.replicas, spec.template.spec.containers[0].image]).toEqual([4, 'web:2']);
    expect(spec.template.metadata.annotations).toHaveProperty(['kubectl.kubernetes.io/restartedAt']);
  });

  it('reverts values and ownership when a check fails', async () => {
    const shop = await installShop({ major });
    const look = async () =>
      (await Promise.all(['deployment/web', 'configmap/settings'].map((name) => lab.get(shop.namespace, name)))).map(
        content,
      );
    const before = await look();
    const { code, json } = await run('doomed', shop.release);
    expect([code, json.state, json.result.message]).toEqual([
      1,
      'reverted',
      expect.stringContaining('has no status.readyReplicas'),
    ]);
    expect(await look()).toEqual(before);
  });
});

it.concurrent('waits for a rollout between two writes to one field, and reverts if it never comes', async () => {
  const shop = await installShop();
  const replicas = async () => (await lab.get(shop.namespace, 'deployment/web')).spec.replicas;
  expect((await run('bounce', shop.release, 'timeout=1s')).json).toMatchObject({
    state: 'reverted',
    result: { message: expect.stringContaining('After 1 s') },
  });
  expect(await replicas()).toBe(2);

  const running = run('bounce', shop.release, 'timeout=2m');
  await waitFor('the scale to zero', async () => (await replicas()) === 0);
  const { generation } = (await lab.get(shop.namespace, 'deployment/web')).metadata;
  await shop.kubectl(
    'patch',
    'deployment/web',
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status: { observedGeneration: generation } }),
  );
  expect((await running).json.state).toBe('succeeded');
  expect(await replicas()).toBe(2);
  expect(await shop.upgrade('replicas=5')).toMatchObject({ code: 0 });
});

it.concurrent('guards what a runbook may touch', async () => {
  const shop = await installShop();
  const set = async (object, field, value) =>
    (await run('set', shop.release, `object=${object}`, `field=${field}`, `value=${value}`)).error;
  expect(await set('Deployment/web', 'spec.template.spec.containers[name=wbe].image', '"a"')).toContain(
    'Did you mean spec.template.spec.containers[name=web]?',
  );
  expect(await set('Deployment/web', 'spec.replicaz', '1')).toContain('has no field spec.replicaz');
  expect(await set('Deployment/web', 'spec.selector.matchLabels.app', '"a"')).toContain('immutable');
  expect(await set('Deployment/web', 'metadata.name', '"a"')).toContain('not a field that Kedge writes');
  expect(await set('Secret/sh.helm.release.v1.shop.v1', 'data.release', '""')).toContain('has no Secret/sh.helm');
  await shop.paint('red');
  expect((await run('hotfix', shop.release, 'image=a')).error).toContain('Paint it blue first.');
  await shop.kubectl('autoscale', 'deployment/web', '--max=5');
  expect((await run('bounce', shop.release, 'timeout=1s')).error).toContain('HorizontalPodAutoscaler/web scales');
  expect(await shop.kubectl('get', 'secrets', '-l', 'owner=kedge')).toBe('');

  const inputs = ['object=Secret/login', 'field=data.password', 'value="c2hvcnQ="'];
  const secret = await kedge(['run', 'set', shop.release, ...inputs, '--yes', '-o', 'json'], { env });
  expect(secret.json).toMatchObject({ state: 'succeeded', inputs: { value: '(masked)' } });
  expect(secret.output + (await kedge(['audit', '-n', shop.namespace, '-o', 'jsonl'])).output).not.toContain('c2hvcnQ');
});
