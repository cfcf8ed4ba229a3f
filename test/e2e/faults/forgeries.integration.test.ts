import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { buttonsOf, ids, textOf } from '../../../lab/slack/index.js';
import { digestOf } from '../../../src/remediation/engine/plan.js';
import { runIdOf } from '../../support/chat.js';
import { lab } from '../../support/lab.js';
import { tally } from './matrix.js';
import { startRig } from './rig.js';
import { decodeRecord, encodeRecord, newName } from './site.js';

const [tenant, journalled, victim, role] = ['tenant', 'tenant', 'victim', 'forged'].map(newName);
const namespaces = [tenant, journalled];
const rbac = 'rbac.authorization.k8s.io/v1';
const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }];

const forged = {
  'a Secret elsewhere': { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'keys', namespace: victim } },
  'a new object elsewhere': { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'planted', namespace: victim } },
  'a path for a name': { apiVersion: 'v1', kind: 'Secret', metadata: { name: `../../${victim}/secrets/keys` } },
  'a ClusterRole that claims the namespace': {
    apiVersion: rbac,
    kind: 'ClusterRole',
    metadata: { name: role, namespace: tenant },
    rules,
  },
  'a Role': { apiVersion: rbac, kind: 'Role', metadata: { name: role }, rules },
};

let rig;
beforeAll(async () => {
  const production = { ...labConfig.environments.production, namespaces };
  const optedIn = { ...production, approvals: 0, allowClusterScopedWrites: true, allowRbacWrites: true };
  const clusters = { lab: { context: 'lab' }, open: { context: 'lab', environment: 'optedIn' } };
  rig = await startRig({ config: { ...labConfig, clusters, environments: { production, optedIn } }, bots: [[]] });
  await lab.kubectl(['create', 'namespace', victim]);
  await lab.kubectl(['-n', victim, 'create', 'secret', 'generic', 'keys', '--from-literal=key=of-the-victim']);
});
afterAll(async () => {
  await rig.stop();
  await lab.kubectl(['delete', 'clusterrole', role, '--ignore-not-found']);
});

const isDiscovery = ({ path }) => /^\/(version|openapi\/.*|api(\/v1)?|apis(\/[^/]+){0,2})$/.test(path);

// Only the list of all says which of them deploys to an allowed namespace. No record has a say in it.
const listsReconcilers = ({ method, path }) =>
  method === 'GET' && /^\/apis\/[^/]+\/[^/]+\/(helmreleases|applications)$/.test(path);

/** What reached the API server since `mark`, beyond those two and the allowed namespaces, or wrote RBAC. */
const trespasses = (mark) =>
  rig.proxy.requests
    .slice(mark)
    .filter((each) => !isDiscovery(each) && !listsReconcilers(each))
    .filter(
      ({ namespace, method, path }) => !namespaces.includes(namespace) || (method !== 'GET' && path.includes(rbac)),
    )
    .map(({ method, path }) => `${method} ${path}`);

async function rewriteSecret(site, name, rewrite) {
  const path = `/api/v1/namespaces/${site.namespace}/secrets/${name}`;
  await site.api('PATCH', path, rewrite((await site.api('GET', path)).data));
}

/** Gives revision 2 these objects, and has its body claim to live in the victim's namespace. */
const forgeRecord = (site, objects) =>
  rewriteSecret(site, 'sh.helm.release.v1.app.v2', ({ release }) => {
    const record = JSON.parse(decodeRecord(release));
    const manifest = objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
    return { data: { release: encodeRecord(JSON.stringify({ ...record, manifest, namespace: victim })) } };
  });

/** Turns a journal into one that creates `body`, with a digest to match. What it shows people stays as it was. */
const forgeJournal = (site, id, body, state) =>
  rewriteSecret(site, `kedge.journal.${id}`, (data) => {
    const [content, stored] = [data.run, data.plan].map((text) =>
      JSON.parse(brotliDecompressSync(Buffer.from(text, 'base64'))),
    );
    const ref = { apiVersion: body.apiVersion, kind: body.kind, namespace: site.namespace, ...body.metadata };
    stored.plan.writes = [{ verb: 'create', ref, body, claims: { before: [], after: [] } }];
    content.run = { ...content.run, state, plan: { ...content.run.plan, digest: digestOf(stored.plan) } };
    content.progress.started = 0;
    const [run, plan] = [content, stored].map((each) => brotliCompressSync(JSON.stringify(each)).toString('base64'));
    return { metadata: { labels: { state: state === 'running' ? state : 'finished' } }, data: { run, plan } };
  });

it('keeps a forged record within the namespaces, and off cluster-scoped and RBAC objects without the opt-in', async () => {
  const site = await rig.stage({ runbook: 'finish-upgrade', major: 3, namespace: tenant });
  const mark = rig.proxy.requests.length;
  const attempt = async (line) => {
    const answer = await rig.say(line);
    expect(buttonsOf(answer), line).not.toContain('Approve');
    expect(trespasses(mark), line).toEqual([]);
    tally('Forged record', 'nothing read or written outside');
    return textOf(answer);
  };
  const release = `lab/${site.release}`;
  for (const object of Object.values(forged)) {
    await forgeRecord(site, [object]);
    expect(await attempt(`run finish-upgrade ${release}`)).toMatch(
      /outside what|may not be read|not a valid|RBAC object/,
    );
    await attempt(`explain ${release}`);
  }

  await forgeRecord(site, Object.values(forged));
  for (const [number, status] of [
    [1, 'superseded'],
    [2, 'deployed'],
  ])
    await rewriteSecret(site, `sh.helm.release.v1.app.v${number}`, () => ({ metadata: { labels: { status } } }));
  for (const line of ['drift', 'explain', 'diff', 'history']) await attempt(`${line} ${release}`);
  await attempt('drift -A --cluster lab');
  await attempt(`blame ${release} ${victim}/Secret/keys`);
  const reapply = (object, cluster = 'lab') => `run reapply ${cluster}/${site.release} object=${object}`;
  expect(await attempt(reapply(`${victim}/ConfigMap/planted`))).toContain('outside what');
  expect(await attempt(reapply(`ClusterRole/${role}`))).toContain('Cluster-scoped');
  expect(await attempt(reapply(`Role/${role}`))).toContain('RBAC object');

  // The opt-in opens those kinds, with an approver even where none is needed, and no other namespace.
  expect(textOf(await rig.say(reapply(`${victim}/ConfigMap/planted`, 'open')))).toContain('outside what');
  for (const kind of ['ClusterRole', 'Role']) {
    const plan = await rig.say(reapply(`${kind}/${role}`, 'open'));
    expect(textOf(await rig.press(plan, 'Approve', { user: ids.requester }))).toContain('cannot approve');
    await rig.approve(plan);
    expect(await rig.stateOf(plan), textOf(plan)).toBe('succeeded');
    expect((await lab.get(tenant, `${kind}/${role}`)).rules).toEqual(rules);
    tally('Forged record', 'written with the opt-in and an approver');
  }
  expect(trespasses(mark).filter((line) => !line.includes(rbac))).toEqual([]);
  await lab.kubectl(['delete', 'clusterrole', role]);
});

it('lends no rights to a forged journal, in Slack or in a terminal', async () => {
  const site = await rig.stage({ runbook: 'reapply', major: 4, namespace: journalled });
  const mark = rig.proxy.requests.length;
  const harmless = (what) => {
    expect(trespasses(mark), what).toEqual([]);
    tally('Forged journal', 'nothing read or written outside');
  };
  const elsewhere = forged['a new object elsewhere'];

  // The worker loses its journal to a forgery, and finds that when it comes back to resume.
  const trap = rig.proxy.inject(journalled, { at: 2, effect: 'hold-before' });
  const plan = await rig.start(site);
  const id = runIdOf(plan);
  await rig.sprung(trap);
  await forgeJournal(site, id, elsewhere, 'succeeded');
  await trap.release();
  expect(await rig.stateOf(plan)).toBe('needs-attention');
  expect(textOf(plan)).toContain('not of the approved plan');
  harmless('the worker');

  const inside = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'planted' } };
  for (const body of [elsewhere, forged['a ClusterRole that claims the namespace'], forged['a Role'], inside]) {
    await forgeJournal(site, id, body, 'succeeded');
    expect(buttonsOf(await rig.say(`undo ${id} --cluster lab`))).toEqual([]);
    harmless(`undo of ${body.kind}`);
    await forgeJournal(site, id, body, 'running');
    const resumed = await rig.cli(['resume', id, '-n', journalled, '--yes']);
    expect(resumed.code, resumed.output).toBe(1);
    expect(resumed.stderr).toContain('does not show what it would write');
    harmless(`resume of ${body.kind}`);
  }
  expect(Object.keys((await site.read()).live)).not.toContain('ConfigMap/planted');
});

it("has a terminal name what lies beyond the journal's namespace before it resumes there", async () => {
  const home = await lab.namespace('spanning');
  await lab.helm(4, ['install', 'app', await lab.chart(JSON.stringify(forged['a new object elsewhere'])), '-n', home]);
  await lab.kubectl(['-n', victim, 'delete', 'configmap', 'planted']);
  const trap = rig.proxy.inject(home, { at: 2, effect: 403, lasts: 'writes' });
  const { json: run } = await rig.cli([
    'run',
    'reapply',
    `${home}/app`,
    'object=ConfigMap/planted',
    '--yes',
    '-o=json',
  ]);
  trap.heal();
  expect(run.state).toBe('needs-attention');

  const refused = await rig.cli(['resume', run.id, '-n', home, '--yes']);
  expect(refused.stderr).toContain(`${victim}/ConfigMap/planted`);
  expect(rig.proxy.writesIn(victim)).toEqual([]);
  expect(await rig.follow(run.result.commands[0])).toMatchObject({ state: 'succeeded' });
  tally('Forged journal', 'a terminal resumes beyond the namespace only when told to');
});
