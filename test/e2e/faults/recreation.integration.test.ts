import { afterAll, beforeAll, expect, it } from 'vitest';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { startDaemon, waitFor } from '../../../lab/processes.js';
import { newRelease, uidsOf, workload } from '../../remediation/actions/support.js';
import { kedge, kedgeProgram } from '../../support/kedge.js';
import { podLab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';
import { subset, tryAll } from './matrix.js';

const database = (storage) => [
  workload(
    'StatefulSet',
    { app: 'db' },
    {
      volumeClaimTemplates: [
        { metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } } },
      ],
    },
  ),
];

let proxy, user;
beforeAll(async () => {
  proxy = await FaultProxy.start(podLab);
  user = terminalUser({ kubeconfig: proxy.kubeconfig });
});
afterAll(() => proxy.stop());

/** A database whose upgrade to larger claims has failed. */
async function stage(major) {
  const app = await newRelease(major);
  await app.deploy(database('1Gi'));
  await app.kubectl('rollout', 'status', 'statefulset/web');
  await app.failDeploy(database('2Gi'));
  const held = async () => uidsOf([...(await app.pods()), await app.get('pvc/data-web-0')]);
  return {
    app,
    held,
    before: await held(),
    words: ['run', 'recreate', app.address, 'object=StatefulSet/web', '--yes'],
  };
}

async function killThen(verb, { app, words }, write) {
  const trap = proxy.inject(app.namespace, { at: write, effect: 'hold-after' });
  const env = { ...podLab.env, KUBECONFIG: proxy.kubeconfig, KEDGE_CONFIG: '', REDIS_URL: '' };
  const log = `${podLab.plane.folder}/${app.namespace}.log`;
  const terminal = startDaemon(process.execPath, [kedgeProgram, ...words], log, env);
  await waitFor('the held write', () => trap.sprung);
  await terminal.stop('SIGKILL');
  const [id] = /r\w{9}$/.exec(proxy.writesIn(app.namespace)[0].summary);
  return (await kedge([verb, id, '-n', app.namespace, '--yes', '-o', 'json'], { env })).json;
}

function runWith(effect, { app, words }, write) {
  proxy.inject(app.namespace, { at: write, effect });
  return user.command(...words);
}

const faults = {
  'a lost answer': { play: runWith.bind(null, 'lose-answer'), finishes: true },
  'a refusal': { play: runWith.bind(null, 403) },
  'a kill, then resume': { play: killThen.bind(null, 'resume'), finishes: true },
  'a kill, then cancel': { play: killThen.bind(null, 'cancel') },
};

it('never leaves a re-created StatefulSet missing, or loses its pod or claim', { tags: 'slow' }, async () => {
  const sample = await stage(4);
  expect((await user.command(...sample.words)).state).toBe('succeeded');
  const writes = proxy.writesIn(sample.app.namespace).filter(({ summary }) => !/secrets|events/.test(summary));
  expect(writes.map(({ summary }) => summary)).toContain('DELETE statefulsets/web');
  const cases = writes.flatMap(({ write, summary }) =>
    Object.keys(faults).map((fault) => ({ name: `${fault} at write ${write} (${summary})`, fault, write })),
  );
  await tryAll(
    'A fault while re-creating',
    subset(cases, 2, ({ fault }) => fault),
    3,
    async ({ fault, write }) => {
      const site = await stage(4);
      const { app } = site;
      const { state, result } = await faults[fault].play(site, write);
      if (faults[fault].finishes) expect(state, JSON.stringify(result)).toBe('succeeded');
      await app.kubectl('rollout', 'status', 'statefulset/web');
      expect(await site.held()).toEqual(site.before);
      const [template] = (await app.get('statefulset/web')).spec.volumeClaimTemplates;
      if (template.spec.resources.requests.storage === '1Gi') {
        expect(state).not.toBe('succeeded');
        expect((await user.command(...site.words)).state).toBe('succeeded');
      } else expect(state).not.toBe('reverted');
      await app.deploy(database('2Gi'));
      return state;
    },
  );
});
