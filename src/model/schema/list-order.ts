import { itemKey } from '../manifest/fields.js';
import { type Json, textAt } from '../manifest/json.js';
import { isReordered, type ItemPair } from '../manifest/list-pairs.js';
import type { Shape } from './shape.js';

/** Built-in lists that are read from first to last. The others are sets in all but name. */
const ORDERED =
  /^(args|command|envFrom|initContainers|nameservers|searches|ipFamilies|clusterIPs|mountOptions|sources|mutations)$/;
const ORDERED_ITEM = /^(MutatingWebhook|PodFailurePolicyRule|Variable)$/;

/** Nothing says what a custom resource does with a list, so its order counts unless the schema calls it a set. */
export function orderMatters(key: string, shape: Shape): boolean {
  return shape.builtIn
    ? ORDERED.test(key) || ORDERED_ITEM.test(shape.item.typeName)
    : !shape.isSet && !shape.listKeys && key !== 'finalizers';
}

export function reordersKeyedList(
  key: string,
  shape: Shape,
  pairs: readonly ItemPair[],
  live: readonly Json[],
): boolean {
  if (!isReordered(pairs, live)) return false;
  if (key !== 'env' || !shape.builtIn) return orderMatters(key, shape);
  // `$(NAME)` expands only if NAME comes earlier.
  return pairs.some((user) =>
    pairs.some(
      (used) =>
        textAt(user.left, 'value')?.includes(`$(${textAt(used.left, 'name')})`) &&
        isReordered(
          pairs.filter((pair) => pair === user || pair === used),
          live,
        ),
    ),
  );
}

export function namesOf(items: readonly Json[]): Json[] {
  return items.map((item) => itemKey(item, 'name') ?? item);
}

/** `items`, with those that `model` also has put in its order. The others keep their places. */
export function inOrderOf(items: readonly Json[], model: readonly Json[]): Json[] {
  const order = namesOf(model);
  const rank = (item: Json): number => order.lastIndexOf(itemKey(item, 'name') ?? item);
  const shared = items.filter((item) => rank(item) >= 0).sort((a, b) => rank(a) - rank(b));
  return items.map((item) => (rank(item) >= 0 ? shared.shift()! : item));
}
