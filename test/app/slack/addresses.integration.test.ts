import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { labConfig } from '../../../lab/bot.js';
import { textOf } from '../../../lab/slack/index.js';
import { type Flag, flags } from '../../../src/commands/flags.js';
import { startChat } from '../../support/chat.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { installShop } from '../../support/shop.js';

let chat, shop, pair, hidden, empty;
const say = async (text) => textOf(await chat.say(text));

beforeAll(async () => {
  let chart;
  [shop, pair, hidden, empty, chart] = await Promise.all([
    installShop({ prefix: 'typed' }),
    lab.namespace('typed'),
    lab.namespace('hidden'),
    lab.namespace('typed'),
    lab.chart('apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n'),
  ]);
  const production = { ...labConfig.environments.production, namespaces: [shop.namespace, pair, empty] };
  [chat] = await Promise.all([
    startChat({ config: { ...labConfig, environments: { production } } }),
    lab.helm(4, ['install', 'cart', chart, '-n', pair]),
    lab.helm(4, ['install', 'till', chart, '-n', pair]),
    lab.helm(4, ['install', 'vault', chart, '-n', hidden]),
    shop.paint('red'),
  ]);
});
afterAll(() => chat.stop());

describe('an object', () => {
  it.each(['Deploy/web', 'deployments/web', 'deployment.apps/web'])('may be typed as %s', async (object) => {
    expect(await say(`blame ${shop.release} ${object} spec.replicas`)).toContain('Deployment/web in lab/');
  });

  it('may be typed so as the input of a runbook, with a namespace for its only release', async () => {
    const plan = await say(`run reapply ${shop.namespace} object=ConfigMaps/settings field=data.colour --dry-run`);
    expect(plan).toContain(`lab/${shop.release}`);
    expect(plan).toContain('This was a dry run');
  });
});

describe('where a release is due', () => {
  it('takes every address that Kedge prints', async () => {
    const { namespace } = shop;
    const places = [namespace, `lab/${namespace}`, `lab/${namespace}/*`, 'lab/shop'];
    const objects = ['deploy/web', `${namespace}/Deployment/web`, `lab/${namespace}/Deployment.apps/web`];
    for (const text of [...places, ...objects])
      expect(await say(`history ${text}`), text).toContain(`History of lab/${shop.release}`);
  });

  it('covers a namespace or a cluster, if the command takes many', async () => {
    for (const text of [pair, `lab/${pair}`]) expect(await say(`drift ${text}`)).toContain('2 releases');
    expect(await say('drift lab')).toContain('3 releases');
    expect(await say(`drift lab/${empty}`)).toContain(`No releases found in namespace ${empty}`);
    expect(await say(`explain lab/${shop.namespace}`)).toContain('ConfigMap/settings');
  });

  it('lists the releases of a namespace, and fixes none of them', async () => {
    for (const command of ['history', 'run finish-upgrade'])
      expect(await say(`${command} ${pair}`)).toContain(`Choose from: ${pair}/cart, ${pair}/till.`);
  });

  it('does not fix a whole release for one of its objects', async () => {
    expect(await say('run finish-upgrade deploy/web')).toContain(`Name its release instead: lab/${shop.release}`);
  });

  it('shows nothing of a namespace that the person may not read', async () => {
    const answers = async (namespace) => {
      const texts = [];
      for (const text of [namespace, `lab/${namespace}`, `lab/${namespace}/ConfigMap/vault`])
        texts.push((await say(`history ${text}`)).replaceAll(namespace, 'NAMESPACE'));
      return texts;
    };
    const refusals = await answers(hidden);
    expect(refusals).toEqual(await answers('hidden-and-absent'));
    expect(refusals.join()).not.toContain('vault');
    expect(await say('history cm/vault')).not.toContain(hidden);
  });

  it('prefers a release to the namespace of its name', async () => {
    const chart = await lab.chart('apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: namesake\n');
    await lab.helm(4, ['install', shop.namespace, chart, '-n', pair]);
    expect(await say(`history ${shop.namespace}`)).toContain(`History of lab/${pair}/${shop.namespace}`);
  });
});

describe('a flag that only a terminal takes', () => {
  const terminalOnly = Object.entries<Flag>(flags).filter(([, flag]) => flag.terminalOnly);
  const named = new RegExp(`--(${terminalOnly.map(([name]) => name).join('|')})\\b`);

  it('is not named in Slack', async () => {
    for (const text of [`preflight ${shop.release}`, `preflight ${empty}/new`, 'runbooks adopt-object'])
      expect(await say(text), text).not.toMatch(named);
  });

  it('is named in a terminal', async () => {
    expect((await kedge(['preflight', `${empty}/new`])).stderr).toContain(
      'For a first install, give -n and --against.',
    );
  });
});
