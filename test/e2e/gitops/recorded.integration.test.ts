import { afterAll, beforeAll, describe, it } from 'vitest';
import { labConfig, writeConfig } from '../../../lab/bot.js';
import { buildConfig } from '../../../lab/builders/observation.js';
import { startControlPlane } from '../../../lab/control-plane.js';
import { ARGOCD_API } from '../../../lab/gitops/argocd.js';
import { uniqueNames } from '../../../lab/gitops/site.js';
import { prepareForStates, restoreState } from '../../../lab/gitops/states.js';
import { objectYaml } from '../../../lab/incidents/objects.js';
import { applyAs } from '../../../lab/incidents/staging.js';
import { PodLab } from '../../../lab/pod-lab.js';
import { textOf } from '../../../lab/slack/index.js';
import { remember } from '../../../src/base/collections.js';
import { loadFleet } from '../../../src/platform/clusters/fleet.js';
import { applyRequest } from '../../../src/remediation/engine/execute/controller-request.js';
import { scanCluster } from '../../../src/workflows/reports/scan-cluster.js';
import { startChat } from '../../support/chat.js';
import { teamWith } from '../../support/runbook-files.js';
import { cases } from './cases.js';
import { IMAGE_FIELD, userAt } from './support.js';

// A control plane of its own, since an Application shows in every scan of its cluster.
let plane, lab, cluster;
beforeAll(async () => {
  lab = new PodLab((plane = await startControlPlane({ pods: true })));
  await prepareForStates(lab);
  cluster = await (await loadFleet(buildConfig(), { env: lab.env })).members[0].open();
});
afterAll(() => plane.stop());

async function restore(incident) {
  const names = uniqueNames();
  await Promise.all([names.namespace, names.fluxNamespace].map((name) => lab.createNamespace(name)));
  await restoreState(lab, incident, names);
  return userAt(lab, names);
}

const patch = (namespace, object, body) =>
  lab.kubectl(['-n', namespace, 'patch', object, '--type=merge', '-p', JSON.stringify(body)]);

/** The same person, with an account that knows nothing of Flux or Argo CD. */
async function withoutRights({ name, namespace, fluxNamespace }, ...moreGroups) {
  const KUBECONFIG = await lab.account([
    { apiGroups: ['', 'apps', 'batch', 'autoscaling', ...moreGroups], resources: ['*'], verbs: ['*'] },
  ]);
  return userAt(lab, { name, namespace, fluxNamespace }, { KUBECONFIG });
}

it.concurrent.for(Object.keys(cases))('%s, as the real controller left it', async (incident, { expect }) => {
  await cases[incident]({ ...(await restore(incident)), poll: expect.poll });
});

describe.concurrent('a record that places its objects in another namespace', () => {
  it.for([
    ['the account may not list HelmReleases', withoutRights],
    [
      'its HelmRelease names another',
      async (user) => (
        await patch(user.fluxNamespace, `helmrelease/${user.name}`, {
          spec: { releaseName: user.record, targetNamespace: 'default' },
        }),
        user
      ),
    ],
  ])('is not believed, and not fixed, where %s', async ([, change], { expect }) => {
    const { kedge, record, fluxNamespace } = await change(await restore('flux-hotfix'));
    const text = expect.stringContaining('Kedge found no HelmRelease that agrees');
    expect(await kedge('drift', record)).toMatchObject({
      code: 1,
      text,
      json: { releases: [{ state: 'unreadable', drift: [] }] },
    });
    expect(await kedge('run', 'reapply', record, 'object=Deployment/web')).toMatchObject({ code: 1, text });
    expect(await lab.kubectl(['-n', fluxNamespace, 'get', 'deployments', '-o=name'])).toBe('');
  });
});

it.concurrent("gives an account that may not read Flux's records its old answer, with one line", async ({ expect }) => {
  const { namespace } = await restore('flux-hotfix');
  const KUBECONFIG = await lab.account([{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }], [namespace]);
  const account = await lab.kubectl([
    '--kubeconfig',
    KUBECONFIG,
    'auth',
    'whoami',
    '-o=jsonpath={.status.userInfo.username}',
  ]);
  await lab.kubectl(['create', 'clusterrole', namespace, '--verb=list', '--resource=helmreleases']);
  await lab.kubectl(['create', 'clusterrolebinding', namespace, `--clusterrole=${namespace}`, `--user=${account}`]);
  expect(await userAt(lab, {}, { KUBECONFIG }).kedge('drift', '-n', namespace)).toMatchObject({
    code: 0,
    json: { releases: [], notes: [expect.stringContaining('where Flux keeps its records')] },
  });
});

describe.concurrent('Applications', () => {
  it('leave the answers of an account without rights on them as they were, with one line', async ({ expect }) => {
    const { kedge, namespace, name } = await withoutRights(
      await restore('argocd-sync-failed'),
      'helm.toolkit.fluxcd.io',
    );
    for (const command of ['releases', 'drift', 'explain']) {
      const { code, json } = await kedge(command, '-n', namespace);
      expect({ code, ...json }).toMatchObject({
        code: 0,
        unchecked: [],
        notes: [expect.stringContaining('list applications')],
      });
    }
    expect((await kedge('explain', name)).text).toContain('Kedge may not list applications');
  });

  it('keep even that account from a fix out of a stale record', async ({ expect }) => {
    const user = await withoutRights(await restore('argocd-took-over'));
    expect(await user.findings()).toMatchObject([
      { code: 'stale-record', evidence: expect.arrayContaining([expect.stringContaining('does not cover')]) },
    ]);
    expect(await user.run('reapply', 'object=Deployment/web')).toMatchObject({
      code: 1,
      text: expect.stringContaining('is stale'),
    });
  });

  it('are named as unchecked if they deploy elsewhere, and checked if that name means this cluster', async ({
    expect,
  }) => {
    const { kedge, name, namespace } = await restore('argocd-drifted');
    await patch('argocd', `application/${name}`, { spec: { destination: { server: null, name } } });
    const reason = expect.stringMatching(new RegExp(`^1 Application deploys to ${name}, .*argocd/Application/${name}`));
    expect(await kedge('drift', '-n', namespace)).toMatchObject({
      code: 1,
      json: { releases: [], unchecked: [{ reason }] },
    });
    expect(await kedge('explain', name)).toMatchObject({ code: 1, text: reason });
    expect((await scanCluster(cluster, `lab/${namespace}`, buildConfig())).unchecked).toEqual([reason]);

    const labels = { 'argocd.argoproj.io/secret-type': 'cluster' };
    await applyAs(lab, 'lab', 'argocd', [
      objectYaml('v1', 'Secret', { name, labels }, { stringData: { name, server: 'https://kubernetes.default.svc' } }),
    ]);
    expect(await kedge('drift', '-n', namespace)).toMatchObject({ code: 2, json: { unchecked: [] } });
  });
});

it.concurrent.for(['flux-hotfix', 'argocd-drifted'])(
  'reports %s under the namespace of its objects',
  async (incident, { expect }) => {
    const { namespace } = await restore(incident);
    expect(await scanCluster(cluster, `lab/${namespace}`, buildConfig())).toMatchObject({
      releases: 1,
      unchecked: [],
      findings: [{ code: 'live-drift' }],
    });
  },
);

describe.concurrent('a plan says when a controller takes it back', { tags: 'slow' }, () => {
  const setImage = `  - action: patch\n    with: {object: Deployment/web, field: "${IMAGE_FIELD}", value: "web:fix"}\n`;
  const restored = new Map();
  const runbooks = {
    hotfix: `steps:\n${setImage}`,
    'held-hotfix': `steps:\n  - action: pause\n${setImage}`,
    'on-object': `target: object\nsteps:\n${setImage}`,
    grow: 'steps:\n  - action: scale\n    with: {object: Deployment/web, replicas: 4}\n',
  };
  it.for([
    ['flux-drift-rules', 'hotfix', 'within 10m. To make it last, change it in Git, or first run pause'],
    ['flux-drift-rules', 'grow', 'reverts spec.replicas of Deployment/web at its next upgrade'],
    ['flux-drift-rules', 'held-hotfix', 'is paused. Once it is unpaused, it reverts'],
    ['flux-hotfix', 'hotfix', 'of Deployment/web at its next upgrade'],
    ['flux-hotfix', 'on-object', 'of Deployment/web at its next upgrade, if Git sets that'],
    ['argocd-synced', 'hotfix', 'of Deployment/web usually within seconds'],
    ['argocd-synced', 'on-object', 'of Deployment/web usually within seconds'],
    ['argocd-synced', 'held-hotfix', 'is paused. Once it is unpaused, it reverts'],
    ['argocd-server-side', 'hotfix', 'of Deployment/web at its next sync'],
  ])('%s, %s', async ([incident, runbook, warning], { expect }) => {
    const { name, namespace } = await remember(restored, incident, () => restore(incident));
    const { kedge } = userAt(lab, {}, await teamWith(runbooks));
    const { json, text } = await kedge(
      'run',
      runbook,
      runbook === 'on-object' ? `${namespace}/Deployment/web` : name,
      '--dry-run',
    );
    expect(json?.plan.warnings.join('\n') ?? text).toContain(warning);
  });
});

describe.concurrent('steering', { tags: 'slow' }, () => {
  it.for(['flux-drift-rules', 'argocd-synced'])(
    '%s: a pause is undone whole, and a reconcile that nothing answers is not called done',
    async (incident, { expect }) => {
      const user = await restore(incident);
      const paused = (await user.run('pause', '--reason', 'login outage')).json;
      expect(paused).toMatchObject({ state: 'succeeded', reason: 'login outage' });
      expect((await user.kedge('audit', '-n', user.namespace)).text).toContain('reason: login outage');
      expect((await user.kedge('undo', paused.id, '-n', user.namespace)).json.state).toBe('succeeded');
      expect((await user.findings()).map(({ code }) => code)).not.toContain('paused');

      const { json } = await user.run('reconcile', 'timeout=1s');
      expect(json).toMatchObject({
        state: 'needs-attention',
        result: { message: expect.stringContaining('Kedge did not see the controller succeed') },
      });
      expect((await user.kedge('undo', json.id, '-n', user.namespace)).text).toContain('cannot be undone');
    },
  );

  it('asks for a sync once, however often the write is repeated, and never over a running one', async ({ expect }) => {
    const { name } = await restore('argocd-synced');
    const ref = { apiVersion: ARGOCD_API, kind: 'Application', namespace: 'argocd', name };
    const { uid } = (await cluster.get(ref)).metadata;
    const ask = (stamp) => {
      const edits = [
        { path: ['metadata', 'annotations', 'kedge/requested-at'], value: stamp },
        { path: ['operation'], value: { sync: {} } },
      ];
      return applyRequest(cluster, { ref, uid, edits, busyAt: ['operation'] }, async () => {});
    };
    await ask('first');
    await expect(ask('second')).rejects.toThrow('has begun another operation');
    await patch('argocd', `application/${name}`, { operation: null });
    await ask('first');
    expect((await cluster.get(ref)).operation).toBeUndefined();
  });

  it('never prunes a volume claim', async ({ expect }) => {
    const user = await restore('argocd-not-synced');
    const resources = [
      {
        version: 'v1',
        kind: 'PersistentVolumeClaim',
        namespace: user.namespace,
        name: 'data',
        status: 'OutOfSync',
        requiresPruning: true,
      },
    ];
    await patch('argocd', `application/${user.name}`, { status: { resources } });
    expect((await user.run('reconcile', 'prune=true')).text).toContain('would delete PersistentVolumeClaim/data');
  });
});

it(
  "authorises in Slack by the objects' namespace, and keeps an approval to what its plan showed",
  { tags: 'slow' },
  async ({ expect }) => {
    const [flux, argo, other] = await Promise.all(['flux-drift-rules', 'argocd-drifted', 'flux-hotfix'].map(restore));
    const neighbour = { ...uniqueNames(), fluxNamespace: flux.fluxNamespace };
    await lab.createNamespace(neighbour.namespace);
    await restoreState(lab, 'flux-hotfix', neighbour);
    const production = {
      ...labConfig.environments.production,
      namespaces: [flux.namespace, argo.namespace, other.fluxNamespace],
    };
    const KEDGE_CONFIG = await writeConfig(lab, { ...labConfig, environments: { production } });
    const chat = await startChat({ env: { ...lab.env, KEDGE_CONFIG } });
    try {
      const listing = textOf(await chat.say('releases -A'));
      expect([flux, argo, other, neighbour].map(({ name }) => listing.includes(name))).toEqual([
        true,
        true,
        false,
        false,
      ]);
      for (const address of [other.record, `${flux.fluxNamespace}/${neighbour.namespace}-${neighbour.name}`])
        expect(textOf(await chat.say(`history ${address}`))).not.toContain('Install complete');

      const explanation = await chat.say(`explain ${flux.name}`);
      expect(textOf(explanation)).not.toContain('Not checked');
      for (const plan of [
        await chat.press(explanation, /pause Flux/),
        await chat.say(`run pause ${argo.name} --reason "login <!channel>"`),
      ]) {
        await chat.approve(plan);
        expect(await chat.ending(plan)).toContain('Applied and verified');
      }
      expect((await argo.findings())[0].cause).toMatch(
        /^requester asked for the pause at .* The reason given: login <!channel>\.$/,
      );
      const repair = await chat.say(`run reapply ${flux.name} object=Deployment/web`);
      await chat.approve(repair);
      expect(await chat.ending(repair)).toContain('Applied and verified');
      expect((await lab.get(flux.namespace, 'deployment/web')).spec.replicas).toBe(3);

      const unpause = await chat.say(`run unpause ${flux.name}`);
      await flux.kubectl('set', 'image', 'deployment/web', 'app=web:second-hotfix');
      await chat.approve(unpause);
      expect(await chat.ending(unpause)).toMatch(/^\W*Stale/);
      expect(chat.slack.rejections).toEqual([]);
    } finally {
      await chat.stop();
    }
  },
);

// It changes the CRD, so it comes last.
it('pauses an Argo CD that has no automated.enabled by keeping its policy aside', async ({ expect }) => {
  const user = await restore('argocd-synced');
  const open = (properties) => ({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true, properties });
  const automated = { type: 'object', properties: { selfHeal: { type: 'boolean' }, prune: { type: 'boolean' } } };
  const value = open({ spec: open({ syncPolicy: open({ automated }) }) });
  const edit = [{ op: 'replace', path: '/spec/versions/0/schema/openAPIV3Schema', value }];
  await lab.kubectl(['patch', 'crd/applications.argoproj.io', '--type=json', '-p', JSON.stringify(edit)]);
  await expect.poll(async () => (await user.run('pause', '--dry-run')).text).toContain('kedge/paused-sync-policy');
  const policy = async () => (await lab.get('argocd', `application/${user.name}`)).spec.syncPolicy;

  expect((await user.run('pause')).json.state).toBe('succeeded');
  expect(await policy()).toEqual({});
  expect(await user.findings()).toMatchObject([{ code: 'paused', severity: 'warning' }]);
  await user.run('unpause', 'timeout=1s');
  expect(await policy()).toEqual({ automated: { selfHeal: true } });
});
