import { groupBy, unique } from '../../base/collections.js';
import { count, formatTime } from '../../base/words.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { formatObject } from '../../model/manifest/object-ref.js';
import type { Masker } from '../../model/masking/masker.js';
import { runNamedIn } from '../../model/run/run.js';
import { type ClusterEvent, parseEvent } from '../health/events.js';
import { quoteMessage } from '../health/quote.js';
import type { EventFacts } from './event.js';
import { findOwner, keyOfNamed, type WarningOwner } from './owners.js';

export interface Warning extends ClusterEvent {
  namespace: string;
  apiVersion: string;
}

/** Longer than the kubelet's longest back-off, which is five minutes. After such a pause, trouble has begun anew. */
const PAUSE_MS = 10 * 60_000;
const MOST_MESSAGES = 5;
/** These only follow the event that has the registry's answer. */
const FOLLOW_UP = /^Error: (ErrImagePull|ImagePullBackOff)$/;

export function toWarning(event: JsonObject): Warning {
  return {
    ...parseEvent(event),
    // Not the one that the event claims for its object: it was read, and may be shown, by its own.
    namespace: textAt(event, 'metadata', 'namespace') ?? '',
    apiVersion: textAt(event, 'involvedObject', 'apiVersion') ?? '',
  };
}

/** One event for each owner, reason and stretch of time, however many pods it happened to and however often. */
export function warningEvents(
  warnings: readonly Warning[],
  owners: readonly WarningOwner[],
  home: string,
  masker: Masker,
): EventFacts[] {
  const owned = warnings.flatMap((warning) => {
    const owner = findOwner(warning, owners);
    return owner ? [{ ...warning, owner }] : [];
  });
  // Each of Kedge's own is about another run.
  const alike = groupBy(owned, (each) => [keyOfNamed(each.owner), each.kind, each.reason, runOf(each)].join());
  return [...alike.values()].flatMap((group) =>
    stretchesOf(group).map((stretch) => foldWarnings(stretch, group[0].owner, home, masker)),
  );
}

function runOf({ reason, message }: Warning): string | undefined {
  return reason.startsWith('Kedge') ? runNamedIn(message) : undefined;
}

function stretchesOf(warnings: readonly Warning[]): Warning[][] {
  const stretches: Warning[][] = [];
  let last = -Infinity;
  for (const warning of warnings.toSorted((a, b) => a.first - b.first)) {
    if (warning.first - last > PAUSE_MS) stretches.push([]);
    stretches.at(-1)!.push(warning);
    last = Math.max(last, warning.last);
  }
  return stretches;
}

function foldWarnings(warnings: Warning[], owner: WarningOwner, home: string, masker: Masker): EventFacts {
  const [first] = warnings as [Warning];
  const last = warnings.reduce((latest, each) => Math.max(latest, each.last), first.first);
  const times = warnings.reduce((sum, each) => sum + each.count, 0);
  const names = unique(warnings.map(({ name }) => name));
  const object = formatObject({ apiVersion: '', ...owner }, home);
  const made = names.length > 1 ? count(names.length, first.kind) : `${first.kind}/${first.name}`;
  const subject = first.kind === owner.kind ? object : `${made} of ${object}`;
  const until = last - first.first >= 1000 ? ` until ${formatEnd(first.first, last)}` : '';
  const telling = warnings.filter(({ message }) => !FOLLOW_UP.test(message));
  const messages = [...groupBy(telling.length > 0 ? telling : warnings, gistOf).values()];
  return {
    at: first.first,
    endedAt: last,
    type: 'warning',
    title: `Warning ${quoteMessage(masker, first.reason)} on ${subject}${times > 1 ? `, ${times} times${until}` : ''}`,
    details: messages.slice(0, MOST_MESSAGES).map((same) => quoteMessage(masker, same.at(-1)!.message)),
    ...(messages.length > MOST_MESSAGES && { moreDetails: messages.length - MOST_MESSAGES }),
    object,
    count: times,
    run: runOf(first),
  };
}

/** Without what tells one pod's message from the next one's. */
function gistOf({ message, name }: Warning): string {
  return message
    .replaceAll(name, '')
    .replace(/[\da-f]{8}-[\da-f-]{27}|\b\d+(\.\d+){3}\b|\b[\da-f]{64}\b|^\(combined from similar events\): /g, '')
    .replace(/"[a-z\d.-]+-[a-z\d]{5}"/g, '');
}

/** The time alone, if it is on the day of the start. */
export function formatEnd(start: number, end: number): string {
  const [from, to] = [formatTime(start), formatTime(end)];
  return from.slice(0, 10) === to.slice(0, 10) ? to.slice(11, 19) : to.slice(0, 19);
}
