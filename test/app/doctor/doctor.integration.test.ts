import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { writeConfig } from '../../../lab/bot.js';
import { kubeconfigText } from '../../../lab/control-plane.js';
import { chartOf, deployment } from '../../../lab/incidents/objects.js';
import { freePort } from '../../../lab/processes.js';
import { activeMarkup, ids, startSlack } from '../../../lab/slack/index.js';
import { projectRoot, toolsFolder } from '../../../lab/tools.js';
import { startValkey } from '../../../lab/valkey.js';
import { doctor } from '../../../src/app/doctor/doctor.js';
import { checkMessages } from '../../../src/app/doctor/message-checks.js';
import { checkInfo, checkRedis } from '../../../src/app/doctor/redis-checks.js';
import { Store } from '../../../src/workflows/store.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';

let slack, valkey, namespace, env;

beforeAll(async () => {
  [slack, valkey, namespace] = await Promise.all([startSlack(), startValkey(), lab.namespace('doctor')]);
  env = { ...lab.env, ...slack.socketEnv, REDIS_URL: valkey.url };
  const chart = await chartOf(lab, 'web', '1.0.0', [deployment({ name: 'web' }, 'web:1')], {});
  await lab.helm(4, ['install', 'web', chart, '-n', namespace]);
});
afterAll(() => Promise.all([slack.stop(), valkey.stop()]));

const configWith = (production = {}, rest = {}) => ({
  version: 1,
  clusters: { lab: { namespaces: [namespace] } },
  environments: { production: { approvers: [ids.oncall, ids.approver], channels: [ids.ops], ...production } },
  ...rest,
});

const troubles = (checks) =>
  checks
    .filter(({ status }) => status !== 'ok')
    .map(({ status, name, detail, fix }) => `${status} ${name}: ${detail} ${fix}`);

/** What is not ok, one line each. */
async function examine(config = configWith(), changes = {}) {
  const flags = { config: await writeConfig(lab, config) };
  const { json, exitCode } = await doctor({ flags }, { env: { ...env, ...changes }, progress() {} });
  expect(exitCode).toBe(json.checks.some(({ status }) => status === 'failed') ? 1 : 0);
  return troubles(json.checks);
}
const lines = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

it('passes a sound set-up, posts nothing and prints no token', async () => {
  const result = await kedge(['doctor', '--config', await writeConfig(lab, configWith())], { env });
  expect([result.code, result.stderr]).toEqual([0, '']);
  expect(result.stdout).toContain('0 failed, 0 warnings, 0 not checked');
  expect(result.stdout).toContain(`It may keep journals and leave Events in ${namespace}.`);
  expect(result.stdout).not.toMatch(/xoxb-|xapp-/);
  expect([slack.messages, slack.rejections, slack.connections]).toEqual([[], [], 0]);
});

describe('config', () => {
  it('reports an invalid file as a failed check, and goes on', async () => {
    const KEDGE_CONFIG = join(await lab.folder({ 'kedge.yaml': 'version: 1\nclustres: {}\n' }), 'kedge.yaml');
    const { code, json } = await kedge(['doctor', '-o', 'json'], { env: { ...env, KEDGE_CONFIG } });
    expect([code, json.ok]).toEqual([1, false]);
    expect(troubles(json.checks)).toEqual(lines(/^failed file: .*kedge.yaml:2: clustres/, /^unchecked contents/));
    expect(json.checks).toContainEqual(expect.objectContaining({ area: 'slack', name: 'bot token', status: 'ok' }));
  });

  it('accepts the example file, and says that it allows no fix', async () => {
    const flags = { config: join(projectRoot, 'kedge.example.yaml') };
    const { json } = await doctor({ flags }, { env: { ...env, KUBECONFIG: await lab.account([]) }, progress() {} });
    expect(troubles(json.checks.filter(({ area }) => area === 'config'))).toEqual(
      lines(/^warning environment production: Nobody may ask for a fix/),
    );
  });

  it('finds rules that can never apply or never be met', async () => {
    const runbooks = await lab.folder({ 'broken.yaml': 'schemaVersion: 2' });
    const report = { name: 'morning', cron: '0 9 * * *', channel: ids.ops, scope: 'lba' };
    const production = { approvers: [ids.approver], runbooks: { rolback: { approvals: 2 } } };
    const found = await examine(configWith(production, { reports: [report], runbookFolders: [runbooks] }));
    expect(found).toEqual(
      expect.arrayContaining(
        lines(
          /^failed environment production: A fix needs 1 approver besides the requester/,
          /^failed environment production: Its rule for rolback .* Did you mean rollback\?/,
          /^failed report morning: There is no cluster named lba\. Did you mean lab\?/,
          /^failed file: .*broken\.yaml:1/,
        ),
      ),
    );
  });
});

describe('Redis', () => {
  it('reads the settings where CONFIG is forbidden, and admits it where INFO is too', async (test) => {
    const managed = await startValkey(['--appendonly', 'no', '--maxmemory-policy', 'allkeys-lru']);
    test.onTestFinished(managed.stop);
    const admin = await Store.open(managed.url);
    test.onTestFinished(() => admin.close());
    const as = async (user, ...rules) => {
      await admin.database.redis.acl('SETUSER', user, 'on', '>hunter2', '~*', '+@all', ...rules);
      return troubles(await checkRedis({ REDIS_URL: managed.url.replace('//', `//${user}:hunter2@`) }));
    };
    expect(await as('managed', '-config')).toEqual(
      lines(/^warning persistence: .* if the provider offers it/, /^failed eviction: .*allkeys-lru.* noeviction/),
    );
    await managed.call('CONFIG', 'SET', 'maxmemory-policy', 'volatile-lru');
    expect(await as('managed', '-config')).toEqual(lines(/^warning persistence/, /^warning eviction/));
    expect(await as('own')).toEqual(lines(/^failed persistence: .* appendonly yes/, /^failed eviction/));
    expect(await as('blind', '-config', '-info')).toEqual(
      lines(/^unchecked version/, /^unchecked persistence/, /^unchecked eviction/),
    );
    expect((await as('reader', '-@write'))[0]).toMatch(/^failed connection: .* refuses a write/);
    const [refused] = await as('disabled', 'off');
    expect(refused).toMatch(/^failed connection: .*WRONGPASS/);
    expect(refused).not.toContain('hunter2');
  });

  it('knows which versions and modes will do', () => {
    const judge = (info) => troubles(checkInfo(`aof_enabled:1\r\nmaxmemory_policy:noeviction\r\n${info}\r\n`));
    expect(judge('redis_version:6.0.16')).toEqual(lines(/Redis 6.0.16 is too old/));
    expect(judge('redis_version:10.0.1')).toEqual([]);
    expect(judge('redis_version:6.2.0\r\ncluster_enabled:1')).toEqual(lines(/cluster mode/));
  });

  it('reports one that is down, mistyped or not set', async () => {
    const found = async (settings) => troubles(await checkRedis(settings));
    expect(await found({ REDIS_URL: `redis://127.0.0.1:${await freePort()}` })).toEqual(lines(/^failed.*ECONNREFUSED/));
    expect(await found({ REDIS_URL: 'valkey:6379' })).toEqual(lines(/^failed.*not a Redis URL/));
    expect(await found({ PATH: toolsFolder })).toEqual(lines(/^warning.*private server/));
    expect(await found({ PATH: await lab.folder({}) })).toEqual(lines(/^failed.*install Valkey/));
  });
});

describe('Slack', () => {
  it('reports tokens that are swapped or missing', async () => {
    const swapped = { SLACK_BOT_TOKEN: env.SLACK_APP_TOKEN, SLACK_APP_TOKEN: env.SLACK_BOT_TOKEN };
    expect(await examine(undefined, swapped)).toEqual(
      lines(/^failed .*SLACK_APP_TOKEN: not_allowed_token_type/, /^failed .*SLACK_BOT_TOKEN: not_allowed_token_type/),
    );
    expect(await examine(undefined, { SLACK_BOT_TOKEN: '', SLACK_APP_TOKEN: '' })).toEqual(
      lines(/^failed settings: Neither/, /^failed bot token: SLACK_BOT_TOKEN is not set/),
    );
  });

  it('does not claim to have checked a signing secret', async () => {
    expect(await examine(undefined, { SLACK_APP_TOKEN: '', SLACK_SIGNING_SECRET: 'any' })).toEqual(
      lines(/^unchecked signing secret/),
    );
  });

  it('names the people, groups and channels that will not work', async () => {
    const production = {
      approvers: [ids.approver, ids.gone, ids.guest, 'S0TYPO'],
      channels: [ids.noBot, 'C0TYPO'],
    };
    expect(await examine(configWith(production))).toEqual(
      lines(
        /^failed user U0GONE: .*deactivated/,
        /^failed user U0GUEST: .*guests/,
        /^failed group S0TYPO: .*no_such_subteam/,
        /^failed channel C0NOBOT: The bot is not in #no-bot\. Type \/invite @kedge there/,
        /^failed channel C0TYPO: .*channel_not_found/,
      ),
    );
  });

  it.for([
    ['files:write', [/^failed scopes: It lacks files:write.* reinstall/]],
    ['usergroups:read', [/^failed scopes/, /^unchecked group/]],
    ['channels:read', [/^warning scopes/, /^unchecked channel C0OPS: .* Add channels:read/]],
  ])('misses the scope %s', async ([scope, expected], test) => {
    slack.scopes.delete(scope);
    test.onTestFinished(() => void slack.scopes.add(scope));
    expect(await examine()).toEqual(lines(...expected));
  });
});

describe('--post-to', () => {
  let own;
  beforeAll(async () => void (own = await startSlack()));
  afterAll(() => own.stop());
  const post = async (channel) => troubles(await checkMessages(channel, own.socketEnv));
  const unseen = /^unchecked private replies/;

  it('posts one of each kind of message, the largest included, and mentions nobody but the bot', async () => {
    const config = await writeConfig(lab, configWith());
    const { code, json } = await kedge(['doctor', '--config', config, '--post-to', ids.other, '-o', 'json'], {
      env: { ...env, ...own.socketEnv },
    });
    expect([code, troubles(json.checks), own.rejections]).toEqual([0, lines(unseen), []]);
    expect(new Set(own.messages.map(({ channel }) => channel))).toEqual(new Set([ids.other]));
    expect(new Set(own.messages.flatMap((message) => activeMarkup(message)))).toEqual(
      new Set([`<#${ids.other}>`, `<@${ids.botUser}>`]),
    );
    const sizes = own.messages.map(({ text, blocks }) => JSON.stringify({ text, blocks }).length);
    expect(Math.max(...sizes)).toBeGreaterThan(9950);
    expect(own.messages.flatMap(({ files }) => files)).toHaveLength(1);
  });

  it('reports what Slack refuses', async () => {
    expect(await post('#ops')).toEqual(lines(/^failed channel: #ops is not a channel's ID/));
    expect(await post(ids.noBot)).toEqual(lines(/^failed answer: .*not_in_channel/, /^unchecked other messages/));
    Object.assign(own.settings, { uploads: false, editWindowMs: 0 });
    own.limits.messageCharacters = 8000;
    expect(await post(ids.ops)).toEqual(
      lines(
        /^failed edit of a plan: .*edit_window_closed/,
        /^warning largest message: .*msg_blocks_too_long/,
        /^failed largest edit/,
        /^warning file: .*file_uploads_disabled/,
        unseen,
      ),
    );
  });
});

describe('clusters', () => {
  const rule = (group, resources, verbs) => ({ apiGroups: [group], resources, verbs });
  const as = async (...rules) => examine(undefined, { KUBECONFIG: await lab.account(rules, [namespace]) });

  it('names each permission that the releases call for', async () => {
    expect(await as()).toEqual(lines(/^failed records: .*list secrets in namespace doctor-/, /^unchecked permissions/));
    expect(await as(rule('', ['secrets'], ['get', 'list']))).toEqual(
      lines(
        /^failed read: It may not get and list deployments\.apps in doctor-/,
        /^failed write: .* create, patch and delete secrets in doctor-\w+; create events in doctor-/,
      ),
    );
    expect(await as(rule('', ['secrets'], ['*']), rule('apps', ['deployments'], ['get', 'list', 'patch']))).toEqual(
      lines(
        /^warning read: .*list horizontalpodautoscalers\.autoscaling .*; list configmaps.*; list pods .*; list events /,
        /^failed write: It may not create events/,
        /^warning fixes: It may not create and delete deployments\.apps .*; create, patch and delete pods/,
      ),
    );
  });

  it('covers the objects that the config expects a version of', async () => {
    const KUBECONFIG = await lab.account([rule('', ['secrets'], ['*']), rule('apps', ['*'], ['*'])], [namespace]);
    const expectations = ['CronJob/nightly', 'Unknown/thing'].map((object) => ({
      namespace,
      object,
      field: 'spec.x',
      equals: '1',
    }));
    expect(await examine(configWith({ approvers: [] }, { expect: expectations }), { KUBECONFIG })).toEqual(
      lines(
        /^warning environment/,
        /^unchecked objects: .* serves no kind Unknown/,
        /^failed read: .* cronjobs\.batch/,
      ),
    );
  });

  it('asks for logs, CRDs and webhooks only where the config allows their use', async () => {
    const core = ['secrets', 'configmaps', 'events', 'pods', 'resourcequotas', 'limitranges', 'persistentvolumeclaims'];
    const rules = [
      rule('', core, ['*']),
      ...['apps', 'batch', 'autoscaling'].map((group) => rule(group, ['*'], ['*'])),
    ];
    const flux = ['helm', 'kustomize', 'source'].map((name) => rule(`${name}.toolkit.fluxcd.io`, ['*'], ['list']));
    const KUBECONFIG = await lab.account([...rules, ...flux, rule('keda.sh', ['*'], ['list'])], [namespace]);
    expect(await examine(configWith({}), { KUBECONFIG })).toEqual([]);
    expect(await examine(configWith({ allowLogs: true, allowClusterScopedWrites: true }), { KUBECONFIG })).toEqual(
      lines(
        /^warning read: It may not get pods\/log in doctor-\w+\. /,
        /^warning fixes: It may not create and patch customresourcedefinitions.*; patch validatingwebhook/,
      ),
    );
  });

  it('asks for the watch permission only for a watch, and checks its scope and channel', async () => {
    const watch = (name, scope, channel = ids.ops) => ({ name, scope, channel });
    const watches = [
      watch('all', 'lab'),
      watch('typo', `lab/${namespace}/wbe`, ids.noBot),
      watch('outside', 'lab/other'),
    ];
    const config = configWith({ approvers: [], channels: [ids.ops, ids.noBot] }, { watches });
    const granted = async (resources) => {
      const rules = [rule('*', ['*'], ['get', 'list']), rule('', resources, ['watch'])];
      return (await examine(config, { KUBECONFIG: await lab.account(rules, [namespace]) })).slice(1);
    };
    expect(await granted(['secrets', 'configmaps'])).toEqual(
      lines(
        /^failed channel .*not in #no-bot/,
        /^warning watch typo: .* holds no Helm release/,
        /^failed watch outside: .*no namespace that Kedge may read/,
      ),
    );
    expect((await granted(['secrets']))[1]).toMatch(/^warning watch all: It may not watch configmaps in doctor-/);
    expect((await granted(['configmaps']))[1]).toMatch(
      /^warning watch all: It may not watch secrets in doctor-.*every 30 s/,
    );
  });

  it('asks for no write where nobody may fix', async () => {
    const KUBECONFIG = await lab.account([rule('*', ['*'], ['get', 'list'])], [namespace]);
    expect(await examine(configWith({ approvers: [] }), { KUBECONFIG })).toEqual(lines(/^warning environment/));
  });

  it('reports each cluster that cannot be reached, and checks the rest', async () => {
    const folder = await lab.folder({
      down: kubeconfigText({ ...lab.plane, server: `https://127.0.0.1:${await freePort()}` }),
      expired: kubeconfigText({ ...lab.plane, token: 'expired' }),
    });
    const clusters = {
      down: { kubeconfig: join(folder, 'down') },
      expired: { kubeconfig: join(folder, 'expired') },
      typo: { context: 'lav' },
      lab: { namespaces: [namespace] },
    };
    expect(await examine(configWith({}, { clusters }))).toEqual(
      lines(/ECONNREFUSED/, /does not accept the credentials/, /no context "lav"\. Did you mean lab\?/),
    );
  });
});
