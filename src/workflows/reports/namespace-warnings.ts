import { once } from 'node:events';
import { matchesGlob } from '../../base/collections.js';
import { attempt, suggest } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { allowsNamespace } from '../../platform/kube/access.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { namespacesWithin } from '../../platform/kube/namespaces.js';

const PATIENCE_MS = 3000;

/**
 * Warns of a namespace that none of a report's clusters has. It is no refusal, since the namespace may be about to be
 * created. `opened` lacks those of `names` that could not be opened.
 */
export async function namespaceWarnings(
  pattern: string,
  names: readonly string[],
  opened: readonly Cluster[],
): Promise<string[]> {
  if (pattern === '*') return [];
  const listings = new Map<string, string[]>();
  const enough = new AbortController();
  const signal = AbortSignal.any([enough.signal, AbortSignal.timeout(PATIENCE_MS)]);
  const isFound = (): boolean => [...listings.values()].flat().some((name) => matchesGlob(pattern, name));
  const ask = async (cluster: Cluster): Promise<void> => {
    // Without its limits, the cluster is asked. With them, the config would answer.
    const { access } = cluster;
    const all = await attempt(namespacesWithin(cluster.with({ signal, access: { ...access, namespaces: undefined } })));
    if (Array.isArray(all))
      listings.set(
        cluster.name,
        all.filter((name) => allowsNamespace(access, name)),
      );
    if (isFound()) enough.abort();
  };
  // A credential plugin does not heed the signal.
  await Promise.race([once(signal, 'abort'), Promise.all(opened.map(ask))]);
  if (isFound()) return [];

  const namespace = `namespace ${pattern.includes('*') ? 'that matches ' : ''}${pattern}`;
  const [checked, unchecked] = [true, false].map((isListed) => names.filter((name) => listings.has(name) === isListed));
  const doubt = `Kedge could not check whether there is a ${namespace} in ${listOf(unchecked!)}.`;
  if (checked!.length === 0) return [doubt];
  return [
    [
      `There is no ${namespace} in ${listOf(checked!)}, so the report has nothing to check there until it is created.`,
      suggest(pattern, [...listings.values()].flat()),
      unchecked!.length > 0 && doubt,
    ]
      .filter(Boolean)
      .join(' '),
  ];
}
