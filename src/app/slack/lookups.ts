import type { types } from '@slack/bolt';
import { attempt } from '../../base/errors.js';
import { ExpiringCache } from '../../base/expiring-cache.js';
import { within } from '../../base/within.js';
import { formatTime } from '../../base/words.js';
import { formatObject } from '../../model/manifest/object-ref.js';
import type { Fleet, FleetCluster } from '../../platform/clusters/fleet.js';
import { membersIn } from '../../platform/clusters/where.js';
import { trackedResources } from '../../sources/argocd/application.js';
import { loadRevisions } from '../../sources/helm/revision-store.js';
import { describeChart, summariseRevision } from '../../sources/helm/revision-summary.js';
import { findRelease } from '../../sources/releases/find-release.js';
import { releasesIn, scopeOf } from '../../sources/releases/scope.js';
import { type MenuSource, MOST_OPTIONS, type Option, OPTION_VALUE_CHARACTERS, slackOption } from './form.js';
import { personOf, type SlackParts, type SlackRequest } from './request.js';
import type { RunFormState } from './run-form.js';

/** Slack asks at each key, and waits 3 s. */
const ANSWER_MS = 2400;
const LISTING_MS = 30_000;
/** Only the record holds a revision's time and chart. */
const REVISIONS_DESCRIBED = 10;

type Source = (fleet: Fleet, state: RunFormState) => Promise<Option[]>;

/** By cluster, whose limits on namespaces are the same for everyone who may read it. */
const listings = new ExpiringCache<Option[]>();

const sources: Record<MenuSource, Source> = {
  async release(fleet, { where }) {
    const list = async (member: FleetCluster): Promise<Option[]> =>
      releasesIn((await scopeOf(await member.open(), {})).scope).map(({ address, newest }) => ({
        value: address,
        description: newest.status,
      }));
    // One cluster that is down must not hide the others.
    const lists = membersIn(fleet, where.cluster).map((member) =>
      within(ANSWER_MS - 400, attempt(listings.get(member.name, LISTING_MS, () => list(member)))),
    );
    return (await Promise.all(lists)).flatMap((each) => (Array.isArray(each) ? each : []));
  },
  async object(fleet, { target, where }) {
    const { outline, recorded } = await findRelease(fleet, target, where);
    const listed = recorded
      ? await (await recorded.revision(recorded.newest)).objects()
      : trackedResources(outline.reconciler?.object ?? {});
    const refs = listed.map(({ ref }) => ref);
    return refs.map((ref) => ({ value: formatObject(ref, outline.namespace, refs) }));
  },
  async revision(fleet, { target, where }) {
    const { cluster, outline, recorded } = await findRelease(fleet, target, where);
    const recent = recorded?.history.slice(-REVISIONS_DESCRIBED) ?? [];
    const loaded = await within(ANSWER_MS / 2, loadRevisions(cluster, recent));
    const described = new Map(
      [...(loaded ?? [])].map(([ref, revision]) => [ref.number, summariseRevision(ref, revision)]),
    );
    return outline.history.toReversed().map(({ number, status }, index) => {
      const summary = described.get(number);
      return {
        value: String(number),
        label: `${number} · ${status}${index === 0 ? ' · the newest' : ''}`,
        description: summary && `${formatTime(summary.updated)} · ${describeChart(summary)}`,
      };
    });
  },
};

/** A menu's options for what has been typed. The text itself is always one, so that a slow or short list blocks nobody. */
export async function lookUp(
  parts: SlackParts,
  request: SlackRequest,
  of: string,
  state: RunFormState,
  typed: string,
): Promise<types.PlainTextOption[]> {
  const load = async (): Promise<Option[]> => {
    const person = await personOf(parts, request);
    return Object.hasOwn(sources, of)
      ? sources[of as MenuSource](await parts.policy.readableFleet(state.channel, person.id), state)
      : [];
  };
  const found = await within(ANSWER_MS, attempt(load()));
  const text = typed.trim();
  const words = text.toLowerCase().split(/\s+/);
  const matches = (Array.isArray(found) ? found : []).filter(({ value }) =>
    words.every((word) => value.toLowerCase().includes(word)),
  );
  // The name that is typed in full comes first, since the menu may be cut.
  const isExact = ({ value }: Option): boolean => `/${value}`.toLowerCase().endsWith(`/${text.toLowerCase()}`);
  const ranked = [...matches.filter(isExact), ...matches.filter((option) => !isExact(option))];
  const asTyped = text && !ranked.some(isExact) ? [{ value: text, description: 'As typed' }] : [];
  return [...ranked.slice(0, MOST_OPTIONS - 1), ...asTyped]
    .filter(({ value }) => value.length <= OPTION_VALUE_CHARACTERS)
    .map(slackOption);
}
