import assert from 'node:assert/strict';
import { join } from 'node:path';
import { type Finished, runProgram } from '../lab/processes.js';
import { projectRoot } from '../lab/tools.js';
import type { DriftReport } from '../src/analysis/drift/drift-report.js';
import type { Finding } from '../src/model/finding/finding.js';
import { labelOf } from './drift.js';
import type { BenchFleet } from './fleet.js';
import { peakMegabytes } from './measure.js';

export type ScanCommand = 'drift' | 'explain';

export const kedgeProgram = join(projectRoot, 'dist/main.js');

const PRINT_STATUS_ON_EXIT = `data:text/javascript,import { readFileSync } from 'node:fs';
  process.on('exit', () => console.error(readFileSync('/proc/self/status', 'utf8')));`;

export function kedge({ lab }: Pick<BenchFleet, 'lab'>, args: string[], nodeFlags: string[] = []): Promise<Finished> {
  const env = { ...lab.env, KEDGE_CONFIG: '', REDIS_URL: '' };
  return runProgram(process.execPath, [...nodeFlags, kedgeProgram, ...args], { env });
}

/** Milliseconds from the start of a new process to its exit. A wrong answer throws. */
export async function timeScan(fleet: BenchFleet, command: ScanCommand, flags: string[] = []): Promise<number> {
  const start = performance.now();
  const finished = await kedge(fleet, [command, '-A', '-o', 'json', ...flags]);
  const ms = performance.now() - start;
  assertAnswer(fleet, command, finished);
  return ms;
}

export async function scanPeakMegabytes(fleet: BenchFleet, command: ScanCommand): Promise<number> {
  const finished = await kedge(fleet, [command, '-A', '-o', 'json'], ['--import', PRINT_STATUS_ON_EXIT]);
  assertAnswer(fleet, command, finished);
  return peakMegabytes(finished.stderr);
}

function assertAnswer(fleet: BenchFleet, command: ScanCommand, { code, stdout, stderr }: Finished): void {
  assert.equal(code, 2, `kedge ${command} exited with ${code}:\n${stderr}`);
  const { releases, findings } = JSON.parse(stdout) as { releases: DriftReport[]; findings: Finding[] };
  if (command === 'drift') assert.equal(releases.length, fleet.releases.length);
  const found =
    command === 'drift'
      ? releases.filter(({ state }) => state !== 'in-sync').map(labelOf)
      : findings.map(({ namespace, release }) => `${namespace}/${release}`);
  assert.deepEqual([...new Set(found)].sort(), fleet.drifted);
}
