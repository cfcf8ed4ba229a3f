import { groupBy, unique } from '../../../base/collections.js';
import { likeliestFirst } from '../../../base/errors.js';
import { capitalise, firstLines, listOf } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { dataKeysOf, type Need } from '../../health/needs.js';
import { describeStall, namePods, type NextPods } from './next-pods.js';

/** A need that nothing will have met when the pod starts. */
export interface Lack {
  need: Need;
  user: NextPods;
  /** The object as the pod will find it, if only the key is missing. */
  found: JsonObject | undefined;
  /** Why the release's own copy does not help. */
  timing?: 'manifest-is-later' | 'hook-is-later' | 'hook-is-deleted';
}

/** One finding for each object, however many pods need it. */
export function describeLacks(lacks: readonly Lack[]): Conclusion[] {
  const byObject = groupBy(lacks, ({ need, user }) => `${user.ref.namespace}/${need.kind}/${need.name}`);
  return [...byObject.values()].map((group): Conclusion => {
    const { need, user, found, timing } = group.find((each) => each.user.starts === 'now') ?? group[0];
    const object = `${need.kind}/${need.name}`;
    const keys = listOf(unique(group.flatMap((each) => (each.found ? [each.need.key!] : []))), 3);
    const lacking = found ? `${object} will have no key ${keys}` : `${object} will not exist`;
    const users = listOf(unique(group.map((each) => namePods(each.user))), 3);
    const place = /Class$/.test(need.kind) ? 'the cluster' : `namespace ${user.ref.namespace}`;
    const [why, advice] = {
      'manifest-is-later': [
        'It is in the manifest, but Helm writes the manifest only after this hook has ended.',
        `Run the hook after the manifest (post-install, post-upgrade), or give it a hook ${need.kind} of its own with a lower helm.sh/hook-weight.`,
      ],
      'hook-is-later': [
        'Another hook creates it, but later: Helm runs hooks by weight, then by name, and waits for each.',
        `Give ${object} a lower helm.sh/hook-weight than ${user.name}.`,
      ],
      'hook-is-deleted': [
        'A hook creates it, but its hook-succeeded policy makes Helm delete it before these pods start.',
        `Take hook-succeeded out of the helm.sh/hook-delete-policy of ${object}.`,
      ],
      never: [
        `Nothing in the manifest or its hooks shows that the deploy would ${found ? 'add' : 'create'} it.`,
        `${found ? `Add the key to ${object}` : `Create ${object} in ${place}`} before you deploy, or correct the name in the values.`,
      ],
    }[timing ?? 'never'] as [string, string];
    return {
      code: 'reference-missing',
      severity: user.starts === 'now' ? 'critical' : 'warning',
      subject: object,
      summary: `${capitalise(users)} cannot start: ${lacking}${timing?.endsWith('later') ? ' yet' : ''}.`,
      cause: `${why} ${describeStall(user)}`,
      evidence: [
        ...firstLines(unique(group.map((each) => `${each.user.name} names it in ${each.need.place}.`)), 6),
        ...(found ? [`Its keys are: ${listOf(likeliestFirst(need.key ?? '', dataKeysOf(found)), 10) || 'none'}.`] : []),
      ],
      advice,
      explains: group.map((each) => ({ code: 'config-not-loaded', subject: each.user.name })),
    };
  });
}
