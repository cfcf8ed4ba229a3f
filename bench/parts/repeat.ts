import { FaultProxy } from '../../lab/fault-proxy.js';
import { withBot } from '../bot.js';
import { type Part, ratio } from '../figure.js';
import { timeListing } from '../listing.js';
import { medians } from '../measure.js';

export const repeat: Part<'heavy'> = {
  fleets: ['heavy'],
  async measure({ heavy }) {
    const ms = await withBot(heavy, async (bot) => {
      await bot.timeScan('explain');
      await timeListing(heavy);
      return medians({ scan: () => bot.timeScan('explain'), list: () => timeListing(heavy) }, 3);
    });
    const proxy = await FaultProxy.start(heavy.lab);
    const downloads = proxy.countRecords();
    const scanTwice = withBot(heavy, (bot) => bot.timeScan('explain').then(() => bot.timeScan('explain')), proxy);
    await scanTwice.finally(() => proxy.stop());
    return [
      {
        what: 'Repeat `/kedge explain -A` against only listing, 60 large releases',
        ...ratio(ms.scan, ms.list),
        atMost: 3,
      },
      {
        what: 'Records downloaded twice in two such scans',
        from: `${downloads.size} downloaded`,
        value: [...downloads.values()].filter((times) => times > 1).length,
        unit: 'records',
        atMost: 0,
      },
    ];
  },
};
