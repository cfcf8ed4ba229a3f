import { withBot } from '../bot.js';
import { scanPeakMegabytes } from '../cli.js';
import type { Figure, Part } from '../figure.js';
import type { BenchFleet } from '../fleet.js';
import { medians } from '../measure.js';

const AT_ONCE = 4;

export const memory: Part<'heavy' | 'fewHeavy' | 'deep'> = {
  fleets: ['heavy', 'fewHeavy', 'deep'],
  async measure({ heavy, fewHeavy, deep }) {
    const peakOf = (fleet: BenchFleet) => (): Promise<number> => scanPeakMegabytes(fleet, 'explain');
    const peak = await medians({ heavy: peakOf(heavy), few: peakOf(fewHeavy), deep: peakOf(deep) }, 3);
    const from = `${peak.heavy.toFixed(0)} MB / ${peak.few.toFixed(0)} MB`;
    return [
      { what: '`explain -A`, peak memory, 60 large releases', value: peak.heavy, unit: 'MB', atMost: 400 },
      { what: '`explain -A`, peak memory, 2,000 of ten revisions', value: peak.deep, unit: 'MB', atMost: 400 },
      { what: 'That memory, 60 large releases against 6', from, value: peak.heavy / peak.few, unit: '×', atMost: 1.5 },
      await botPeak(heavy, '60 large releases'),
      await botPeak(deep, '2,000 of ten revisions'),
    ];
  },
};

function botPeak(fleet: BenchFleet, name: string): Promise<Figure> {
  return withBot(fleet, async (bot) => {
    const seconds = (await bot.timeScan('explain', fleet.drifted, AT_ONCE)) / 1000;
    return {
      what: `The bot's peak memory, four \`explain -A\` at once, ${name}`,
      from: `the last answer after ${seconds.toFixed(0)} s`,
      value: await bot.peakMegabytes(),
      unit: 'MB',
      atMost: 512,
    };
  });
}
