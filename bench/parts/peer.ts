import assert from 'node:assert/strict';
import { runProgram } from '../../lab/processes.js';
import { tools } from '../../lab/tools.js';
import { timeScan } from '../cli.js';
import { labelOf } from '../drift.js';
import { type Part, ratio } from '../figure.js';
import type { BenchFleet } from '../fleet.js';
import { inParallel } from '../in-parallel.js';
import { medians, timed } from '../measure.js';

const PIPELINE = '"$1" get manifest "$4" -n "$3" | "$2" diff -n "$3" -f -';
/** Each takes more than a minute. */
const PEER_RUNS = 3;

export const peer: Part<'base'> = {
  fleets: ['base'],
  async measure({ base }) {
    const ms = await medians(
      {
        peer: () => timed(() => scriptedScan(base)),
        kedge: async () => (await medians({ scan: () => timeScan(base, 'drift') }, 5)).scan,
      },
      PEER_RUNS,
    );
    return [{ what: 'Helm and kubectl against cold `drift -A`', ...ratio(ms.peer, ms.kedge), atLeast: 120 }];
  },
};

/** It is handed the list of releases, which spares it `helm list`. */
async function scriptedScan({ lab, releases, drifted }: BenchFleet): Promise<void> {
  const differs = await inParallel(2, releases, async ({ namespace, name }) => {
    const args = ['-o', 'pipefail', '-c', PIPELINE, 'peer', tools.helm4, tools.kubectl, namespace, name];
    const { code, stdout, stderr } = await runProgram('bash', args, { env: lab.env });
    assert(code === 0 || (code === 1 && stdout !== ''), `The peer failed on ${name}:\n${stderr}`);
    return code === 1;
  });
  assert.deepEqual(releases.filter((_, index) => differs[index]).map(labelOf), drifted);
}
