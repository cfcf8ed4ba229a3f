import { matchesGlob } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';

/** `[[cluster/]namespace/]name`. */
export interface Address {
  cluster?: string;
  namespace?: string;
  name: string;
}

export function parseAddress(text: string): Address {
  const parts = text.split('/');
  if (parts.length > 3 || parts.includes('')) {
    throw new KedgeError('usage', `"${text}" does not name a release.`, { hint: 'Write [[cluster/]namespace/]name.' });
  }
  const [name, namespace, cluster] = parts.reverse();
  return { cluster, namespace, name: name! };
}

/** Whether an address, in which `*` is a wildcard, names this release. */
export function matchesAddress(pattern: string, release: Required<Address> & { storageNamespace?: string }): boolean {
  const { name, namespace, storageNamespace = namespace, cluster } = release;
  const actual = [[name], [namespace, storageNamespace], [cluster]];
  return pattern
    .split('/')
    .reverse()
    .every((part, index) => (actual[index] ?? ['']).some((each) => matchesGlob(part, each)));
}
