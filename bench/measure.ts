const RUNS = 9;

export function percentile(samples: readonly number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1]!;
}

/** Milliseconds that `work` took. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of each contender's samples. They take turns, so that a busy moment falls on all alike. */
export async function medians<Name extends string>(
  contenders: Record<Name, () => Promise<number>>,
  runs: number = RUNS,
): Promise<Record<Name, number>> {
  const entries = Object.entries<() => Promise<number>>(contenders);
  const samples = entries.map((): number[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, [, sample]] of entries.entries()) samples[index]!.push(await sample());
  }
  return Object.fromEntries(entries.map(([name], index) => [name, percentile(samples[index]!, 0.5)])) as Record<
    Name,
    number
  >;
}

/** The most resident memory that a process has had, from the text of its `/proc/PID/status`. */
export function peakMegabytes(status: string): number {
  return (Number(/^VmHWM:\s*(\d+) kB/m.exec(status)![1]) * 1024) / 1e6;
}
