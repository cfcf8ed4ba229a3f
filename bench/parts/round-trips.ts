import assert from 'node:assert/strict';
import { startControlPlane } from '../../lab/control-plane.js';
import { FaultProxy } from '../../lab/fault-proxy.js';
import { installFluxCrds } from '../../lab/incidents/flux-crds.js';
import { PodLab } from '../../lab/pod-lab.js';
import { kedge } from '../cli.js';
import type { Part } from '../figure.js';
import { SMALL_CHART } from '../heavy-chart.js';

/** Far longer than Kedge thinks between an answer and the requests that follow from it. */
const QUIET_MS = 300;

export const roundTrips: Part<never> = {
  fleets: [],
  async measure() {
    const plane = await startControlPlane({ pods: true });
    try {
      const lab = new PodLab(plane);
      // A cluster that serves HelmReleases costs a round trip more.
      await installFluxCrds(lab);
      await lab.createNamespace('shop');
      for (let revision = 1; revision <= 10; revision++)
        await lab.helm(4, [
          'upgrade',
          '--install',
          'web',
          SMALL_CHART,
          '-n',
          'shop',
          '--set',
          `tag=2.4.${revision}`,
          '--wait',
        ]);
      await lab.kubectl(['-n', 'shop', 'patch', 'service/web', '--type=json', '-p', PORT_EDIT]);
      const count = (code: number, ...args: string[]): Promise<number> => roundTripsOf(lab, code, args);
      const unit = 'round trips';
      return [
        { what: '`drift RELEASE`, in sequence', value: await count(2, 'drift', 'shop/web'), unit, atMost: 4 },
        { what: '`explain RELEASE`, in sequence', value: await count(2, 'explain', 'shop/web'), unit, atMost: 6 },
        {
          what: '`run reapply`, from plan to verdict, in sequence',
          value: await count(0, 'run', 'reapply', 'shop/web', 'object=Service/web', '--yes', '-o', 'json'),
          unit,
          atMost: 20,
        },
      ];
    } finally {
      await plane.stop();
    }
  },
};

const PORT_EDIT = JSON.stringify([{ op: 'add', path: '/spec/sessionAffinity', value: 'ClientIP' }]);

async function roundTripsOf(lab: PodLab, expectedCode: number, args: string[]): Promise<number> {
  const proxy = await FaultProxy.start(lab);
  const rounds = proxy.answerInRounds(QUIET_MS);
  const { code, stdout, stderr } = await kedge({ lab }, [...args, '--kubeconfig', proxy.kubeconfig]);
  await proxy.stop();
  assert.equal(code, expectedCode, stdout + stderr);
  if (process.env.KEDGE_BENCH_VERBOSE)
    for (const round of rounds) console.error(round.map(({ summary }) => summary).join(', '));
  return rounds.length;
}
