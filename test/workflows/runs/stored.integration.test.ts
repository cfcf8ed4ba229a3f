import { readFileSync } from 'node:fs';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startValkey } from '../../../lab/valkey.js';
import { loadFleet } from '../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { Journal } from '../../../src/remediation/engine/journal/journal.js';
import { expireJournals } from '../../../src/remediation/engine/journal/journals.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';

// What a release stored. Never regenerate these: every later release must open them as they are.
const sample = (name) => readFileSync(`test/fixtures/format-1/${name}`, 'utf8');
const [run, journal] = ['run.json', 'journal.json'].map((name) => JSON.parse(sample(name)));
const { namespace } = run.target;

let valkey, redis, cluster;
const create = (object) => lab.kubectl(['apply', '-f', '-'], JSON.stringify(object));

beforeAll(async () => {
  valkey = await startValkey();
  redis = new Redis(valkey.url);
  cluster = await (await loadFleet(noConfig, { env: lab.env })).members[0].open();
  await create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  await create(journal);
  await redis.set(`kedge:run:${run.id}`, sample('run.json'));
  await redis.zadd('kedge:runs', Date.parse(run.createdAt), run.id);
  for (const line of sample('audit.jsonl').trim().split('\n')) await redis.xadd('kedge:audit', '*', 'entry', line);
});
afterAll(async () => {
  redis.disconnect();
  await valkey.stop();
});

it('opens a run and its audit trail of format 1, whole', async () => {
  const env = { REDIS_URL: valkey.url };
  expect((await kedge(['runs', '-n', namespace, '-o', 'json'], { env })).json.runs).toEqual([run]);
  expect((await kedge(['runs', run.id, '-n', namespace], { env })).stdout).toContain('Approved by approver');
  expect((await kedge(['audit', '-n', namespace, '-o', 'jsonl'], { env })).stdout).toBe(sample('audit.jsonl'));
});

it('names a run or an audit entry that it cannot read, and lists the others', async (test) => {
  const env = { REDIS_URL: valkey.url };
  await redis.mset('kedge:run:later', '{"format":2}', 'kedge:run:mangled', '{"format":1}');
  await redis.zadd('kedge:runs', 2, 'later', 1, 'mangled');
  const entry = await redis.xadd('kedge:audit', '*', 'entry', '{"format":2}');
  test.onTestFinished(() =>
    Promise.all([redis.zrem('kedge:runs', 'later', 'mangled'), redis.xdel('kedge:audit', entry)]),
  );
  const [{ code, json }, audit] = await Promise.all([
    kedge(['runs', '-n', namespace, '-o', 'json'], { env }),
    kedge(['audit', '-n', namespace, '-o', 'jsonl'], { env }),
  ]);
  expect([code, json.runs]).toEqual([1, [run]]);
  expect(json.unchecked.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('Run later has format 2'),
    expect.stringContaining('Run mangled is corrupt'),
  ]);
  expect(audit).toMatchObject({ code: 1, stdout: sample('audit.jsonl'), stderr: expect.stringContaining('format 2') });
});

it('reads from its journal the audit trail of a run that Redis has lost', async () => {
  const { json } = await kedge(['audit', '-n', namespace, '-o', 'json'], { env: { REDIS_URL: `${valkey.url}/1` } });
  expect(json.entries.map(({ event }) => event)).toEqual(
    expect.arrayContaining(['requested', 'approved', 'succeeded']),
  );
});

it('opens a journal of format 1, whose plan still matches its digest', async () => {
  const { run: journalled, plan } = await Journal.read(cluster, namespace, run.id);
  expect(journalled).toMatchObject({ state: 'succeeded', plan: run.plan, approvers: run.approvers });
  expect(plan.writes).toMatchObject([
    { verb: 'update', fields: [{ path: ['spec', 'loadBalancerIP'], after: '203.0.113.22' }] },
  ]);
  expect(JSON.parse(plan.revision.previous.record).version).toBe(2);
});

it('names a journal of a later format, or a mangled one, and lists the others', async () => {
  const content = JSON.parse(brotliDecompressSync(Buffer.from(journal.data.run, 'base64')));
  const variant = (id, change) => {
    const text = JSON.stringify({ ...content, ...change, run: { ...content.run, id, ...change.run } });
    const metadata = {
      namespace,
      name: `kedge.journal.${id}`,
      labels: { ...journal.metadata.labels, run: id, state: 'running' },
    };
    return create({ ...journal, metadata, data: { run: brotliCompressSync(text).toString('base64') } });
  };
  await Promise.all([variant('later', { format: 2 }), variant('mangled', { run: { requester: null } })]);
  const { code, json } = await kedge(['runs', '-n', namespace, '-o', 'json']);
  expect([code, json.runs.map(({ id }) => id)]).toEqual([1, [run.id]]);
  expect(json.unchecked.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('has format 2'),
    expect.stringContaining('mangled is corrupt'),
  ]);
});

it('expires the journal of a finished run after 30 days, and keeps an open one', async () => {
  const left = async (days) => {
    await expireJournals(cluster, namespace, Date.now() + days * 86_400_000);
    return (await lab.kubectl(['-n', namespace, 'get', 'secrets', '-l', 'owner=kedge', '-o', 'name']))
      .trim()
      .split('\n');
  };
  expect(await left(29)).toHaveLength(3);
  expect(await left(31)).toEqual(['secret/kedge.journal.later', 'secret/kedge.journal.mangled']);
});
