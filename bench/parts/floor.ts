import { withBot } from '../bot.js';
import { labelOf, setDrifted } from '../drift.js';
import { type Part, ratio } from '../figure.js';
import { openCluster } from '../fleet.js';
import { timeListing } from '../listing.js';
import { medians } from '../measure.js';

export const floor: Part<'base'> = {
  fleets: ['base'],
  async measure({ base }) {
    const cluster = await openCluster(base.lab);
    const ms = await withBot(base, async (bot) => {
      // Before each scan one more release drifts and the last one heals, so a stale answer is a wrong one.
      const healthy = base.releases.filter((release) => !base.drifted.includes(labelOf(release)));
      const scan = async (): Promise<number> => {
        const changed = healthy.pop()!;
        await setDrifted(cluster, changed, true);
        const ms = await bot.timeScan('drift', [...base.drifted, labelOf(changed)]);
        await setDrifted(cluster, changed, false);
        return ms;
      };
      const list = (): Promise<number> => timeListing(base);
      await scan();
      await list();
      return medians({ scan, list });
    });
    return [{ what: 'Repeat `/kedge drift -A` against only listing', ...ratio(ms.scan, ms.list), atMost: 3 }];
  },
};
