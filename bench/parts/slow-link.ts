import assert from 'node:assert/strict';
import { startSlowLink } from '../../lab/slow-link.js';
import { kedge, timeScan } from '../cli.js';
import type { Figure, Part } from '../figure.js';
import { timed } from '../measure.js';

export const slowLink: Part<'base' | 'heavy'> = {
  fleets: ['base', 'heavy'],
  async measure({ base, heavy }) {
    const explainOne = async (flags: string[]): Promise<void> =>
      assert.equal((await kedge(heavy, ['explain', heavy.drifted[0]!, ...flags])).code, 2);
    const cases = [
      ['`drift -A`, 200 releases', base, (flags: string[]) => timeScan(base, 'drift', flags)],
      ['`drift -A`, 60 large releases', heavy, (flags: string[]) => timeScan(heavy, 'drift', flags)],
      ['`explain RELEASE`, a large one', heavy, (flags: string[]) => timed(() => explainOne(flags))],
    ] as const;
    const figures: Figure[] = [];
    for (const [what, { lab }, time] of cases) {
      const link = await startSlowLink(lab);
      const value = await time(['--kubeconfig', link.kubeconfig]).finally(link.stop);
      const from = `${(link.bytesReceived() / 1e6).toFixed(1)} MB received`;
      figures.push({ what: `At 80 ms and 5 Mbit/s: ${what}`, from, value, unit: 'ms' });
    }
    return figures;
  },
};
