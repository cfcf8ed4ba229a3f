import { expect } from 'vitest';
import { labConfig, writeConfig } from '../../../lab/bot.js';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { helmMajors } from '../../../lab/lab.js';
import { waitFor } from '../../../lab/processes.js';
import { textOf } from '../../../lab/slack/index.js';
import { runIdOf, startChat } from '../../support/chat.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { isFull } from './matrix.js';
import { runbooks, Site } from './site.js';

const PATIENCE_MS = isFull ? 900_000 : 170_000;
const ENDINGS = /^\W*(Succeeded|Reverted|Needs attention|Stale|Expired|Cancelled):/;

/** A held write must outlast whatever the test does meanwhile. `hasty` is the same cluster with a deadline of its own. */
export const configWith = (hasty) => ({
  ...labConfig,
  clusters: { lab: { context: 'lab', timeout: '20m' }, ...(hasty && { hasty: { context: 'lab', timeout: hasty } }) },
});

export const isJournal = ({ summary }) => summary.includes('kedge.journal');

export const isAlike = (a, b) => a.runbook === b.runbook && a.major === b.major;

export const commandsIn = (plan) => textOf(plan).match(/^(kedge|kubectl) .*/gm) ?? [];

/** A Slack process and its workers, which reach the API server through a fault proxy. */
export async function startRig({ config = configWith(), bots = [['--role', 'slack']], env = {} } = {}) {
  const [proxy, backstage] = await Promise.all([FaultProxy.start(lab), FaultProxy.start(lab)]);
  const chat = await startChat({ config, bots, env: { KUBECONFIG: proxy.kubeconfig, ...env } });
  const rig = {
    ...chat,
    proxy,
    backstage,
    stage: ({ runbook, major, namespace }) => new Site(backstage, runbook, major, namespace).stage(),
    /** With the default lease, nothing that a test waits for can come from a lapsed lock. */
    addWorker: async ({ lease = '10m', timeout = undefined } = {}) =>
      chat.addBot(['--role', 'worker'], {
        KEDGE_LEASE: lease,
        ...(timeout && { KEDGE_CONFIG: await writeConfig(lab, configWith(timeout)) }),
      }),
    cli: (args, extra = {}) => kedge(args, { env: { KUBECONFIG: proxy.kubeconfig, ...extra } }),

    /** Gives the plan's message. */
    async request({ words, release, cluster = 'lab' }) {
      const after = chat.slack.messages.length;
      await chat.slack.command(`${words.join(' ')} --cluster ${cluster}`);
      const isPlan = (message) => !message.threadTs && message.text?.includes(`${cluster}/${release}`);
      return waitFor(`the plan for ${release}`, () => chat.slack.messages.slice(after).find(isPlan), PATIENCE_MS);
    },
    async start(site) {
      const plan = await rig.request(site);
      await chat.approve(plan);
      return plan;
    },
    sprung: (trap) => waitFor(`the fault in ${trap.namespace}`, () => trap.sprung, PATIENCE_MS),
    /** Stages a case, starts its run, and waits until that meets the fault. */
    async bringToFault(each, prepare = () => {}) {
      const site = await rig.stage(each);
      prepare(site);
      const trap = proxy.inject(site.namespace, { at: each.write, effect: each.effect, lasts: each.lasts });
      const plan = await rig.start({ ...site, cluster: each.cluster });
      await rig.sprung(trap);
      return { ...each, site, trap, plan };
    },
    /** Types a command that Kedge printed. */
    async follow(command) {
      const [program, ...args] = command.replace(/ +#.*/, '').split(' ');
      if (program === 'kubectl') return void (await lab.kubectl(args));
      return (await rig.cli([...args, '--yes', '-o', 'json'])).json;
    },
    /** The state in which the run's message ends. */
    async stateOf(plan) {
      const [, label] = await waitFor(`the end of ${runIdOf(plan)}`, () => ENDINGS.exec(plan.text), PATIENCE_MS);
      return label.toLowerCase().replace(' ', '-');
    },
    /** Checks the cluster against what the message says, which must be one of `states`. */
    async expectEnding(site, plan, ...states) {
      const state = await rig.stateOf(plan);
      expect(states, textOf(plan)).toContain(state);
      await site.expectEnded(state);
      return state;
    },

    /** Every write of each runbook on each Helm major, from a run of it in which only `prepare` interferes. */
    async discoverWrites(ending = 'succeeded', prepare = () => {}) {
      const kinds = runbooks.flatMap((runbook) => helmMajors.map((major) => ({ runbook, major })));
      const writes = kinds.map(async (kind) => {
        const site = await rig.stage(kind);
        prepare(site);
        const plan = await rig.start(site);
        expect(await rig.stateOf(plan), textOf(plan)).toBe(ending);
        return proxy.writesIn(site.namespace).map(({ write, summary }) => ({
          ...kind,
          write,
          summary: summary.replace(runIdOf(plan), 'ID'),
        }));
      });
      return (await Promise.all(writes)).flat();
    },
    async stop() {
      await chat.stop();
      await Promise.all([proxy.stop(), backstage.stop()]);
    },
  };
  return rig;
}

/** One case for each write and variant. The journal is written alike on both Helm majors, so there they take turns. */
export function casesAt(writes, variants) {
  return variants.flatMap(({ major, ...variant }, index) =>
    writes
      .filter((point) => (major ? point.major === major : !isJournal(point) || isTurnOf(point, index, writes)))
      .map((point) => ({
        ...point,
        ...variant,
        name: `${point.runbook} on Helm ${point.major}, ${Object.values(variant).join(' ')} at write ${point.write} (${point.summary})`,
      })),
  );
}

function isTurnOf(point, round, writes) {
  const journal = writes.filter((each) => isJournal(each) && isAlike(each, point));
  return point.major === helmMajors[(journal.indexOf(point) + round) % 2];
}
