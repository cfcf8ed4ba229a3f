import { dig, type JsonObject, textAt, type Value } from '../../../model/manifest/json.js';

/** How many old pods a workload takes down before a new one is ready. Only a Deployment's can be none. */
export function mayBeUnavailable(workload: JsonObject, replicas: number): number {
  if (workload.kind !== 'Deployment' || textAt(workload, 'spec', 'strategy', 'type') === 'Recreate') return replicas;
  const setting = (key: string, round: (value: number) => number): number => {
    const value: Value = dig(workload, 'spec', 'strategy', 'rollingUpdate', key) ?? '25%';
    return typeof value === 'string' ? round((parseInt(value) * replicas) / 100) : Number(value);
  };
  const unavailable = setting('maxUnavailable', Math.floor);
  return unavailable === 0 && setting('maxSurge', Math.ceil) === 0 ? 1 : Math.min(unavailable, replicas);
}

/**
 * The least room in which a rollout still ends. Less than its full surge only slows it down: what stops it is
 * having no room for one more new pod beside the old ones that it must keep.
 */
export function leastRoom(workload: JsonObject, wanted: number, each: number, old: readonly number[]): number {
  const kept = wanted - mayBeUnavailable(workload, wanted);
  const smallestFirst = old.toSorted((a, b) => a - b);
  let room = wanted * each;
  let held = 0;
  for (const [index, amount] of smallestFirst.slice(0, kept).entries()) {
    held += amount;
    room = Math.max(room, held + (kept - index) * each);
  }
  return room;
}
