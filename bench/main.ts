import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { unique } from '../src/base/collections.js';
import { type Figure, isMet, tableOf } from './figure.js';
import { type BenchFleet, type FleetName, fleetPlans, startFleet } from './fleet.js';
import { parts } from './parts/index.js';

const MOST_SECONDS_WAITED = 300;

const asked = process.argv.slice(2);
if (asked.some((name) => !Object.hasOwn(parts, name))) {
  console.error(`Usage: scripts/bench [PART…]\nParts: ${Object.keys(parts).join(', ')}. Without one, all run.`);
  process.exit(1);
}
// The lab ends its servers on exit, which a signal alone would skip.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const chosen = Object.entries(parts).filter(([name]) => asked.length === 0 || asked.includes(name));
const fleets = {} as Record<FleetName, BenchFleet & { stop(): Promise<void> }>;
const figures: Figure[] = [];
try {
  for (const name of unique(chosen.flatMap(([, part]) => part.fleets))) {
    console.error(`Installing the ${name} fleet`);
    fleets[name] = await startFleet(fleetPlans[name]);
  }
  await untilQuiet();
  for (const [name, part] of chosen) {
    console.error(`Measuring ${name}, at a load average of ${loadavg()[0]!.toFixed(1)}`);
    figures.push(...(await part.measure(fleets)));
  }
} finally {
  await Promise.all(Object.values(fleets).map((fleet) => fleet.stop()));
  if (figures.length > 0) console.log(`\n${describeMachine()}\n\n${tableOf(figures)}`);
}
process.exitCode = figures.every(isMet) ? 0 : 2;

/** Other work skews the figures. On a machine that stays busy it measures anyway. */
async function untilQuiet(): Promise<void> {
  for (let waited = 0; waited < MOST_SECONDS_WAITED && loadavg()[0]! > availableParallelism(); waited++) {
    if (waited === 0) console.error('Waiting for the load average to fall below the number of cores');
    await sleep(1000);
  }
}

function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, Node ${process.versions.node}`;
}
