import { groupBy, unique } from '../../base/collections.js';
import { count, firstLines, formatTime, listOf, truncate } from '../../base/words.js';
import { heading, labelled, list, note, paragraph, suggestions, type Block, type Text } from '../../model/view/view.js';
import { stillFiring, type AlertDetails, type AlertThread, type ThreadAlert } from './thread.js';

const NAMES_SHOWN = 6;
const WITHHELD = "This environment's limits keep labels and annotations out of Slack. Alertmanager has them.";
const RANKS = ['critical', 'warning'];

/** The thread's first message. It is edited as alerts join and resolve, so it always shows their status. */
export function threadView(thread: AlertThread): Block[] {
  const { alerts, details, place, explanation, foundNoCause, stillFound, truncated } = thread;
  const firing = stillFiring(alerts);
  const isUrgent = firing.some(({ severity }) => !/^(warning|info|none)$/.test(severity ?? ''));
  const [only, other] = details;
  return [
    firing.length > 0
      ? heading(`Firing: ${titleFor(firing)} on ${place}`, isUrgent ? 'critical' : 'warning')
      : heading(`Resolved: ${titleFor(alerts)} on ${place}`, stillFound.length > 0 ? 'warning' : 'info'),
    ...(firing.length === 0 && stillFound.length > 0
      ? [labelled('After the resolution, Kedge still found', firstLines(stillFound, 2).join(' '))]
      : []),
    ...alertsView(alerts, other ? details : []),
    ...(only && !other ? detailsView(only) : []),
    ...(details.some(({ isWithheld }) => isWithheld) ? [note(WITHHELD)] : []),
    ...(truncated > 0 ? [truncatedView(truncated)] : []),
    ...(firing.length === 0 ? [note('What follows is from when Kedge posted this. The thread has the rest.')] : []),
    ...explanation,
    ...(foundNoCause && firing.length > 0
      ? [
          paragraph({
            strong: `${firing.length > 1 ? 'The alerts are' : 'The alert is'} still firing, so keep looking.`,
          }),
        ]
      : []),
  ];
}

/** For alerts that come to a thread that is there already. */
export function joinedView(
  why: 'storm' | 'flapping' | 'again',
  alerts: readonly ThreadAlert[],
  { details }: AlertThread,
): Block[] {
  const flapping = 'It keeps firing and resolving, so for up to an hour Kedge tells of it only in this thread.';
  return [
    heading(`${why === 'storm' ? 'Also firing' : 'Firing again'}: ${titleFor(alerts)}`, 'warning'),
    ...alertsView(alerts, why === 'storm' ? details : []),
    ...(why === 'flapping' ? [note(flapping)] : []),
  ];
}

/** What is known besides the resolution itself. */
export interface Aftermath {
  /** The summaries of what Kedge finds now. */
  findings: string[];
  /** Why it could not look at all of the release. */
  unchecked: string[];
  /** The runs that were prepared for the thread, and wait for approval. */
  waiting: string[];
}

/** That an alert ended shows nothing about the release: a crashing pod's alert also ends when the pod is replaced. */
export function resolvedView(
  ended: readonly ThreadAlert[],
  thread: AlertThread,
  { findings, unchecked, waiting }: Aftermath,
): Block[] {
  const left = stillFiring(thread.alerts);
  const rest = thread.hasRelease ? `It does not show that ${thread.place} works.` : 'Kedge checked nothing.';
  const leftOut = `Alertmanager had left out ${count(thread.truncated, 'more alert')} of this group, which may still fire.`;
  return [
    heading(`Resolved: ${titleFor(ended)}`, 'info'),
    ...alertsView(ended, []),
    ...(left.length > 0 ? [labelled('Still firing', `${titleFor(left)}.`)] : []),
    ...(findings.length > 0 ? [labelled(`Kedge still finds in ${thread.place}`), list(firstLines(findings, 4))] : []),
    ...(unchecked.length > 0 ? [labelled('Could not be checked'), list(firstLines(unchecked, 4))] : []),
    ...(left.length === 0 && thread.truncated > 0 ? [paragraph(leftOut)] : []),
    ...(left.length === 0 ? [note(`That is Alertmanager's word. ${rest}`)] : []),
    ...waiting.map((id) => paragraph(`Run ${id} still waits for approval. Reject it if it is no longer needed.`)),
    ...(thread.hasRelease ? [suggestions({ label: 'Explain', command: ['explain', thread.place] })] : []),
  ];
}

function truncatedView(truncated: number): Block {
  const amount = count(truncated, 'more alert');
  return paragraph(`Alertmanager left out ${amount} of this group, because of max_alerts. Look for them there.`);
}

function titleFor(alerts: readonly ThreadAlert[]): string {
  const names = byName(alerts).map(([{ name }]) => name);
  return alerts.length === 1 ? names[0]! : `${count(alerts.length, 'alert')} (${listOf(names, 2)})`;
}

/** What fires comes first, and of that the most severe. */
function byName(alerts: readonly ThreadAlert[]): [ThreadAlert, ...ThreadAlert[]][] {
  const rank = ({ severity, endsAt }: ThreadAlert): number =>
    (endsAt === null ? 0 : 10) + (RANKS.includes(severity ?? '') ? RANKS.indexOf(severity!) : RANKS.length);
  return [
    ...groupBy(
      alerts.toSorted((a, b) => rank(a) - rank(b)),
      ({ name }) => name,
    ).values(),
  ];
}

function alertsView(alerts: readonly ThreadAlert[], details: readonly AlertDetails[]): Block[] {
  const groups = byName(alerts);
  const summaryOf = ([{ name }]: [ThreadAlert, ...ThreadAlert[]]): string | undefined =>
    details.find((each) => each.name === name)?.texts[0];
  if (groups.length === 1) return [note(describeGroup(groups[0]!)), paragraph(summaryOf(groups[0]!) ?? '')];
  const lines = groups.slice(0, NAMES_SHOWN).map((group): Text => {
    const summary = summaryOf(group);
    return [{ strong: group[0].name }, ` · ${describeGroup(group)}${summary ? `\n${truncate(summary, 120)}` : ''}`];
  });
  const rest = groups.slice(NAMES_SHOWN).map(([{ name }]) => name);
  return [list([...lines, ...(rest.length > 0 ? [`Also ${listOf(rest, 15)}.`] : [])])];
}

function describeGroup(group: readonly ThreadAlert[]): string {
  const firing = stillFiring(group);
  const current = firing.length > 0 ? firing : group;
  const start = formatTime(current.map(({ startsAt }) => startsAt).sort()[0]);
  const end = formatTime(
    group
      .flatMap(({ endsAt }) => endsAt ?? [])
      .sort()
      .at(-1),
  );
  const share =
    firing.length < group.length ? `${firing.length} of ${group.length} ` : group.length > 1 ? `${group.length} ` : '';
  const objects = unique(current.flatMap(({ object }) => object ?? [])).map((object) => truncate(object, 80));
  const status = firing.length > 0 ? `${share}firing since ${start}` : `fired from ${start} to ${end}`;
  return [current[0]!.severity, listOf(objects, 2), status].filter(Boolean).join(' · ');
}

function detailsView({ texts, labels }: AlertDetails): Block[] {
  return [...unique(texts).map((text) => paragraph(text)), note(truncate(labels.join(', '), 400))];
}
