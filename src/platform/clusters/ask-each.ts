import { setMaxListeners } from 'node:events';
import { attempt, KedgeError } from '../../base/errors.js';
import type { Cluster } from '../kube/cluster.js';
import type { FleetCluster } from './fleet.js';

const GRACE_MS = 5000;

/** Asks every cluster at once. Once one answer is `enough`, a cluster that hangs gets only a few seconds more. */
export async function askEach<Answer>(
  members: readonly FleetCluster[],
  ask: (cluster: Cluster) => Promise<Answer>,
  enough: (answer: Answer) => boolean,
): Promise<(Answer | KedgeError)[]> {
  const waiting = new Set<AbortController>();
  let timer: NodeJS.Timeout | undefined;
  const answers = members.map(async (member) => {
    const patience = new AbortController();
    // Each request in flight listens, and past ten Node would print a warning.
    setMaxListeners(0, patience.signal);
    waiting.add(patience);
    const answer = await attempt(member.open().then((cluster) => ask(cluster.with({ signal: patience.signal }))));
    waiting.delete(patience);
    if (patience.signal.aborted) {
      return new KedgeError('unreachable', `Cluster ${member.name} is slow to answer.`, {
        hint: `To wait for it, add --cluster ${member.name}.`,
      });
    }
    if (!(answer instanceof KedgeError) && enough(answer))
      timer ??= setTimeout(() => waiting.forEach((each) => each.abort()), GRACE_MS);
    return answer;
  });
  return Promise.all(answers).finally(() => clearTimeout(timer));
}
