import { listOf } from '../../base/words.js';
import { type Block, heading, list } from '../../model/view/view.js';
import type { Scope, Unchecked } from './scope.js';

export function uncheckedView(unchecked: readonly Unchecked[]): Block[] {
  if (unchecked.length === 0) return [];
  return [heading('Not checked', 'critical'), list(unchecked.map(({ cluster, reason }) => `${cluster}: ${reason}`))];
}

/** Says where Kedge looked, since an empty answer often means the wrong namespace. */
export function describeNoReleases(scopes: readonly Scope[]): string {
  const places = scopes.map(({ cluster, namespace }) =>
    namespace ? `in namespace ${namespace} of ${cluster.name}` : `on ${cluster.name}`,
  );
  const widen = scopes.some(({ namespace }) => namespace) ? ' Use -A for every namespace.' : '';
  return `No releases found ${listOf(places)}`.trim() + `.${widen}`;
}
