import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  chartOf,
  configMap,
  connect,
  deployArgs,
  deployment,
  driftOf,
  edit,
  newNamespace,
  placesOf,
  readOnly,
} from '../analysis/drift/support.js';
import { kedge } from '../support/kedge.js';
import { lab } from '../support/lab.js';

const IMAGE = 'spec.template.spec.containers[name=web].image';
const lines = (...middle) =>
  ['a first line that is long enough to fill the message by itself', ...middle, 'end'].join('\n');
const reading = (...resources) => [{ apiGroups: ['*'], resources, verbs: ['get', 'list'] }];
let home, away, clean;

beforeAll(async () => {
  [home, away, clean] = await Promise.all(['home', 'away', 'clean'].map(newNamespace));
  const objects = [
    deployment('web', { replicas: 2 }),
    configMap('settings', { 'app.conf': lines('level = info') }),
    configMap('settings', { mode: 'safe' }, away),
  ];
  await lab.helm(4, deployArgs(home, await chartOf(objects)));
  await lab.helm(3, deployArgs(clean, await chartOf([deployment('web')])), { HELM_DRIVER: 'configmap' });
  const template = { spec: { containers: [{ name: 'web', image: 'web:hotfix' }] } };
  await edit(home, objects[0], { spec: { template } }, 'kubectl-set');
  await edit(home, objects[0], { spec: { replicas: 5 } }, 'night-job');
  await edit(home, objects[1], { data: { 'app.conf': lines('level = debug') } });
  await edit(home, objects[2], { data: { extra: 'on' } });
});

const everything = () => [
  'ConfigMap/settings data["app.conf"]',
  `${away}/ConfigMap/settings data.extra`,
  'Deployment/web spec.replicas',
  `Deployment/web ${IMAGE}`,
];

describe('kedge drift', () => {
  it('says what changed, who wrote it, what an upgrade does and how to fix it, and exits 2', async () => {
    const { code, stdout } = await kedge(['drift', `${home}/app`]);
    const text = stdout.replace(/\s+/g, ' ');
    expect(code).toBe(2);
    expect(text).toContain('has drifted from revision 1 in 4 places');
    expect(text).toContain(`${IMAGE} is web:hotfix live, web:1 in the record (by kubectl-set).`);
    expect(text).toContain('The next helm upgrade will fail: it conflicts with kubectl-set.');
    expect(text).toContain('differs from line 2, which is "level = debug" live, "level = info" in the record');
    expect(text).toContain(`Revert all 4: kedge run reapply lab/${home}/app expect=`);
  });

  it('exits 0 in sync, and lists what it set aside only when asked', async () => {
    const { code, json } = await kedge(['drift', '-n', clean, '--show-ignored', '-o', 'json']);
    expect(code).toBe(0);
    expect(json.releases).toMatchObject([{ name: 'app', revision: 1, state: 'in-sync', drift: [] }]);
    expect(json.releases[0].ignored).toContainEqual(
      expect.objectContaining({ path: 'spec.replicas', live: 1, reason: 'a server default' }),
    );
    expect(await driftOf(clean)).not.toHaveProperty('ignored');
  });

  it('follows a release into other namespaces', async () => {
    const { drift } = await driftOf(home);
    expect(placesOf(drift).sort()).toEqual(everything().sort());
    expect(drift.find(({ namespace }) => namespace === away)).toMatchObject({
      change: 'added',
      recorded: null,
      live: 'on',
      by: 'kubectl-edit',
      at: expect.stringMatching(/^\d{4}-/),
      nextUpgrade: 'keep',
    });
  });

  it('reads ignore rules from the config file', async () => {
    const rules = 'version: 1\nignore:\n  - {name: "*", reason: known, until: 2999-01-01}\n';
    const env = { KEDGE_CONFIG: join(await lab.folder({ 'kedge.yaml': rules }), 'kedge.yaml') };
    const { code, stdout } = await kedge(['drift', `${home}/app`, '--show-ignored'], { env });
    expect(code).toBe(0);
    expect(stdout).toContain('spec.replicas: ignore rule: known (until 2999-01-01)');
  });
});

describe('ignore rules', () => {
  it.each([
    ['cluster', () => ({ cluster: 'l*' }), [0, 1, 2, 3]],
    ['another cluster', () => ({ cluster: 'prod' }), []],
    ["the release's namespace", () => ({ namespace: home }), [0, 1, 2, 3]],
    ["the object's namespace", () => ({ namespace: away }), [1]],
    ['release', () => ({ release: `lab/${home}/app` }), [0, 1, 2, 3]],
    ['another release', () => ({ release: 'other/app' }), []],
    ['kind', () => ({ kind: 'configmap' }), [0, 1]],
    ['name', () => ({ name: 'w*' }), [2, 3]],
    ['manager', () => ({ manager: 'night-job' }), [2]],
    ['field', () => ({ field: 'spec.replicas' }), [2]],
    ['an enclosing field', () => ({ field: 'spec.template' }), [3]],
    ['any list item', () => ({ field: 'spec.template.spec.containers[*].image' }), [3]],
    ['an item by index', () => ({ field: 'spec.template.spec.containers[0]' }), [3]],
    ['a key pattern', () => ({ field: 'data["*.conf"]' }), [0]],
    ['the start of a key', () => ({ field: 'spec.rep' }), []],
    ['every key at once', () => ({ kind: 'Deployment', field: 'spec', manager: 'kubectl-*' }), [3]],
    ['a date to come', () => ({ name: 'web', until: '2999-01-01' }), [2, 3]],
    ['a date gone by', () => ({ name: 'web', until: '2020-01-01' }), []],
  ])('by %s', async (_, rule, setAside) => {
    const { drift } = await driftOf(home, { ignore: [{ ...rule(), reason: 'known' }] });
    expect(placesOf(drift).sort()).toEqual(
      everything()
        .filter((_, index) => !setAside.includes(index))
        .sort(),
    );
  });
});

describe('an account with few rights', () => {
  it('names the kind that it may not read, reports the rest, and exits 1', async () => {
    const env = { KUBECONFIG: await lab.account(reading('secrets', 'configmaps')) };
    const { code, json } = await kedge(['drift', `${home}/app`, '-o', 'json'], { env });
    expect(code).toBe(1);
    expect(json.releases[0]).toMatchObject({
      state: 'unreadable',
      drift: [{ kind: 'ConfigMap' }, { kind: 'ConfigMap' }],
      unreadable: [
        { object: 'Deployment/web', reason: expect.stringContaining(`get deployments.apps in namespace ${home}`) },
      ],
    });
  });

  it('leaves replicas undecided when it may not list autoscalers, and reports the other fields', async () => {
    const cluster = await connect(await lab.account(reading('secrets', 'configmaps', 'deployments')));
    const { state, drift, unreadable } = await driftOf(home, { cluster });
    expect(state).toBe('unreadable');
    expect(placesOf(drift).sort()).toEqual(everything().toSpliced(2, 1).sort());
    expect(unreadable).toEqual([
      { object: 'Deployment/web', reason: expect.stringMatching(/replicas to 5.*list horizontalpodautoscalers/) },
    ]);
    const ignore = [{ field: 'spec.replicas', reason: 'known' }];
    expect(await driftOf(home, { cluster, ignore })).toMatchObject({ state: 'drifted' });
  });

  it('checks the namespaces that it has, and says that it could not see the others', async () => {
    const env = { KUBECONFIG: await lab.account(readOnly, [home, clean]) };
    expect((await kedge(['drift', '-n', clean], { env })).code).toBe(0);
    const { drift, unreadable } = await driftOf(home, { cluster: await connect(env.KUBECONFIG) });
    expect(drift).toHaveLength(3);
    expect(unreadable).toEqual([
      { object: `${away}/ConfigMap/settings`, reason: expect.stringContaining(`get configmaps in namespace ${away}`) },
    ]);
    const everywhere = await kedge(['drift', '-A'], { env });
    expect(everywhere.code).toBe(1);
    expect(everywhere.output).toMatch(/list secrets across the cluster[^]*-n/);
  });
});
