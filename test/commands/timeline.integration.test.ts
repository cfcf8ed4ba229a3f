import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { labConfig } from '../../lab/bot.js';
import { FaultProxy } from '../../lab/fault-proxy.js';
import { buttonsOf, textOf } from '../../lab/slack/index.js';
import { latestChanges, latestChangesView } from '../../src/analysis/timeline/latest-changes.js';
import { renderTerminal } from '../../src/model/view/terminal.js';
import { loadFleet } from '../../src/platform/clusters/fleet.js';
import { noConfig } from '../../src/platform/config/config.js';
import { resolveScopes } from '../../src/sources/releases/scope.js';
import { Store } from '../../src/workflows/store.js';
import { runIdOf, startChat } from '../support/chat.js';
import { callCommand, runCommand } from '../support/in-process.js';
import { kedge } from '../support/kedge.js';
import { lab } from '../support/lab.js';
import { installShop } from '../support/shop.js';
import { writeRecords } from '../support/written-records.js';

const ago = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString().replace(/\.\d+/, '');
const create = (items) => lab.kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
const warning = (namespace, name, message) => ({
  apiVersion: 'v1',
  kind: 'Event',
  metadata: { namespace, name },
  involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name },
  type: 'Warning',
  reason: 'BackOff',
  message,
  count: 20,
  firstTimestamp: ago(20),
  lastTimestamp: ago(10),
});
const alert = (namespace, name) => ({
  format: 1,
  id: name,
  cluster: 'lab',
  namespace,
  release: 'shop',
  name,
  severity: 'critical',
  object: null,
  startsAt: ago(15),
  endsAt: ago(5),
});
const through = (KUBECONFIG, words) =>
  callCommand(words, { config: noConfig, fleet: () => loadFleet(noConfig, { env: { KUBECONFIG } }) });

let chat, shop, hidden, run;
beforeAll(async () => {
  const production = { ...labConfig.environments.production, namespaces: ['timeline-*'], hideFreeText: true };
  [chat, shop, hidden] = await Promise.all([
    startChat({ config: { ...labConfig, environments: { production } } }),
    installShop({ prefix: 'timeline' }),
    lab.namespace('elsewhere'),
  ]);
  await shop.upgrade('image=web:2');
  await shop.paint('a brown wombat');
  await shop.kubectl('set', 'env', 'deployment/web', 'MOOD=a sleepy wombat', 'NOTE=wombat | <b>@here</b>');
  await shop.kubectl('scale', 'deployment/web', '--replicas=0');
  await create([
    warning(shop.namespace, 'web-74cd7f9794-x2x9z', 'quiet-harbour-4471 refused a sleepy wombat'),
    warning(shop.namespace, 'web-74cd7f9794-b7k2m', 'quiet-harbour-4471 refused a sleepy wombat'),
    warning(shop.namespace, 'stranger', 'of no release'),
    warning(hidden, 'web-74cd7f9794-x2x9z', 'of another team'),
  ]);
  const store = await Store.open(chat.valkey.url);
  const writes = store.database.redis.multi();
  store.alerts.put(writes, [alert(shop.namespace, 'ShopDown'), alert(hidden, 'OtherTeamDown')], Date.now());
  await writes.exec();
  store.close();
  const plan = await chat.say(`run keep-live ${shop.release} object=ConfigMap/settings field=data.colour`);
  await chat.approve(plan);
  expect(await chat.ending(plan)).toContain('Succeeded');
  run = runIdOf(plan);
});
afterAll(() => chat.stop());

describe('in a terminal', () => {
  it('merges all five sources, oldest first, and tells a run once', async () => {
    const { json, code, output } = await kedge(['timeline', shop.release, '-o', 'json'], { env: chat.env });
    const told = (type) => json.events.filter((event) => event.type === type);
    expect([code, json.unchecked]).toEqual([0, []]);
    expect(json.events.map(({ at }) => at)).toEqual(json.events.map(({ at }) => at).sort());
    for (const event of json.events)
      expect(event).toMatchObject({ cluster: 'lab', namespace: shop.namespace, release: 'shop' });
    expect(told('revision').map(({ revision }) => revision)).toEqual([1, 2]);
    expect(told('revision')[1].summary).toContain('image changed from web:1 to web:2');
    // The run has taken the field from kubectl-patch, so only its journal knows that edit.
    expect(told('edit').map(({ tool }) => tool)).toEqual(expect.arrayContaining(['kubectl-patch', 'kubectl-set']));
    expect(told('edit')).toHaveLength(2);
    expect(told('run')).toMatchObject([{ run, revision: 3, outcome: 'succeeded', approvers: [expect.any(String)] }]);
    expect(told('warning')).toMatchObject([{ count: 40, object: 'Deployment/web' }]);
    expect(told('alert').map(({ outcome }) => outcome)).toEqual(['firing', 'resolved']);
    expect(json.undated).toMatchObject([{ summary: expect.stringContaining('spec.replicas is now 0') }]);
    expect(output).not.toMatch(/harbour|OtherTeam|stranger/);
  });

  it('gives a namespace the same events, and counts the warnings of no release', async () => {
    const [one, all] = await Promise.all([
      runCommand(['timeline', shop.release]),
      runCommand(['timeline', '-n', shop.namespace]),
    ]);
    expect([all.json.events, all.json.undated]).toEqual([one.json.events, one.json.undated]);
    expect(all.text).toContain('Left out: 1 warning on lab');
    expect(all.text).toContain('REDIS_URL is not set');
  });

  it('finds a workload that was scaled to 0 in a release with no event', async () => {
    const { json } = await runCommand(['timeline', '-n', shop.namespace, '--since', '0s']);
    expect(json.undated).toMatchObject([{ summary: expect.stringContaining('is now 0, deployed as 2') }]);
  });

  it('does not take an empty window for proof', async () => {
    const { text, code } = await runCommand(['timeline', shop.release, '--since', '3d', '--until', '2d']);
    expect(code).toBe(0);
    expect(text).toContain('does not prove that nothing happened');
    expect(text).toContain('by default, Kubernetes keeps them for an hour');
  });

  it('drafts a postmortem in which what people wrote is text', async () => {
    const { stdout } = await kedge(['timeline', shop.release, '-o', 'markdown']);
    expect(stdout).toMatch(new RegExp(`^# Postmortem: lab/${shop.release}\n`));
    expect(stdout).toContain('wombat \\| `<b>@here</b>"`');
  });

  it('answers an account that may read only Secrets, with one line on the rest', async () => {
    const account = await lab.account([{ apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list'] }]);
    for (const place of [[shop.release], ['-n', shop.namespace]]) {
      const { json, exitCode } = await through(account, ['timeline', ...place]);
      expect(exitCode).toBe(0);
      expect(json.events.filter(({ type }) => type === 'revision')).toHaveLength(2);
      expect(json.notes.filter((note) => note.startsWith('With permission'))).toEqual([
        expect.stringContaining('list events'),
      ]);
    }
  });

  it('names a cluster and a Redis that it cannot read, keeps the rest, and exits with 1', async () => {
    const config = { ...labConfig, clusters: { ...labConfig.clusters, gone: { context: 'gone' } } };
    const folder = await lab.folder({ 'kedge.yaml': JSON.stringify(config) });
    const env = { KEDGE_CONFIG: `${folder}/kedge.yaml`, REDIS_URL: chat.valkey.url.replace(/\/\/(.*@)?/, '//no:one@') };
    const { json, code } = await kedge(['timeline', '-n', shop.namespace, '-o', 'json'], { env });
    expect([code, json.unchecked.map(({ cluster }) => cluster)]).toEqual([1, ['gone', 'Redis']]);
    expect(json.events.map(({ type }) => type)).toContain('run');
  });

  it('downloads no record of a release to which nothing happened, and asks no more for many of them', async () => {
    const proxy = await FaultProxy.start(lab);
    const count = async () => {
      const [records, before] = [proxy.countRecords(), proxy.requests.length];
      await through(proxy.kubeconfig, ['timeline', '-n', hidden, '--until', '1d']);
      return { requests: proxy.requests.length - before, records: records.size };
    };
    const addQuiet = (...names) => writeRecords(hidden, Object.fromEntries(names.map((name) => [name, [{}]])));
    await addQuiet('first');
    const few = await count();
    await addQuiet(...Array.from({ length: 12 }, (_, index) => `quiet-${index}`));
    const many = await count().finally(() => proxy.stop());
    expect(many.records).toBe(0);
    // Another test may install the CRDs of Flux or Argo CD in between.
    expect(many.requests).toBeLessThanOrEqual(few.requests + 4);
    expect(many.requests).toBeLessThan(35);
  });

  it('gives an announcement the latest changes', async () => {
    const { scopes } = await resolveScopes(await loadFleet(noConfig, { env: lab.env }), shop.release, {});
    const changes = await latestChanges(scopes[0], { config: noConfig, now: new Date() });
    const text = renderTerminal(latestChangesView(changes));
    for (const part of ['from web:1 to web:2', 'with kubectl-set', `run ${run}`, 'spec.replicas is now 0'])
      expect(text).toContain(part);
  });
});

describe('in Slack', () => {
  it('keeps to the namespaces and the free text that the environment allows, in every format', async () => {
    const answer = await chat.say('timeline -A');
    expect(textOf(answer)).toMatch(new RegExp(`ShopDown.*${run}.*approved by.*hideFreeText`, 's'));
    expect(buttonsOf(answer)).toContain('Draft a postmortem');
    expect(textOf(await chat.press(answer, 'Draft a postmortem'))).toContain('| Time (UTC) |');
    await chat.say('timeline -A -o json');
    expect(textOf(await chat.say(`timeline -n ${hidden}`))).toContain('outside what this environment allows');
    const ofTimelines = chat.slack.messages.slice(chat.slack.messages.indexOf(answer));
    expect(JSON.stringify(ofTimelines)).not.toMatch(/wombat|harbour|OtherTeam|another team/);
  });
});
