import pLimit from 'p-limit';
import { groupBy, remember, unique } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { canonicalJson } from '../../model/manifest/json.js';
import type { NamedRelease } from '../../sources/releases/find-by-name.js';
import { Policy } from '../access/policy.js';
import type { StoredAlert } from './alert.js';
import { examinationDeadline, inTime } from './examine.js';
import type { WaitingAlert } from './inbox.js';
import { ReleaseFinder } from './release-finder.js';

/** In one batch, more messages than this about no release become one. */
const MOST_WITHOUT_RELEASE = 5;
const READS_AT_ONCE = 8;

/** One alert, with all its deliveries of one batch. */
export interface HeardAlert {
  deliveries: [WaitingAlert, ...WaitingAlert[]];
  known: StoredAlert | undefined;
  /** Or why it has none. Undefined for an alert that is in a thread already. */
  release: NamedRelease | KedgeError | undefined;
}

export type TopicPolicy = Pick<Policy, 'readableFleet'>;

/** Sorts one cluster's alerts by what can share a message: a channel, and a release or else a namespace or a name. */
export async function sortIntoTopics(
  waiting: readonly WaitingAlert[],
  stored: ReadonlyMap<string, StoredAlert>,
  policy: TopicPolicy,
): Promise<Map<string, HeardAlert[]>> {
  const finders = new Map<string, Promise<ReleaseFinder>>();
  const [inTurn, deadline] = [pLimit(READS_AT_ONCE), examinationDeadline()];
  const find = async ({ route: { channel, cluster }, subject }: WaitingAlert): Promise<NamedRelease> => {
    const finder = await remember(
      finders,
      channel,
      async () => new ReleaseFinder((await policy.readableFleet(channel)).member(cluster)),
    );
    return inTurn(() => finder.find(subject));
  };
  const heard = await Promise.all(
    [...groupBy(waiting, ({ id }) => id)].map(async ([id, deliveries]): Promise<HeardAlert> => {
      const known = stored.get(id);
      return { deliveries, known, release: known?.thread ? undefined : await inTime(find(deliveries[0]), deadline) };
    }),
  );
  inTurn.clearQueue();
  const homeless = heard.filter(({ release }) => release instanceof KedgeError);
  const isStorm = unique(homeless.map((alert) => topicOf(alert, false))).length > MOST_WITHOUT_RELEASE;
  return groupBy(heard, (alert) => topicOf(alert, isStorm));
}

function topicOf({ deliveries: [{ route, subject, name }], known, release }: HeardAlert, isStorm: boolean): string {
  if (!release) return known!.topic;
  const about =
    release instanceof KedgeError
      ? isStorm
        ? []
        : [subject.namespace ?? null, subject.namespace ? null : name]
      : [release.outline.address];
  return sha256(canonicalJson([route.cluster, route.channel, ...about])).slice(0, 32);
}
