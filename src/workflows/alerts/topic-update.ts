import { remember, unique } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';
import { FORMAT } from '../../base/stored-format.js';
import { commandLine, truncate } from '../../base/words.js';
import { Masker } from '../../model/masking/masker.js';
import type { Block } from '../../model/view/view.js';
import type { Announcement } from '../announcements/announcement-store.js';
import { joinedView, resolvedView, type Aftermath } from './alert-view.js';
import type { StoredAlert } from './alert.js';
import type { Examination } from './examine.js';
import { inputsOfRoute } from './receive.js';
import type { WantedPlan } from './thread-store.js';
import { reasonToJoin, repeatedSince, statusAfter, stillFiring, type AlertThread, type ThreadAlert } from './thread.js';
import type { HeardAlert } from './topics.js';

const SHOWN = { name: 80, text: 400, label: 100, details: 20 };

/** What one batch changes for one topic. It reads and writes nothing, and all of it is then stored at once. */
export class TopicUpdate {
  readonly alerts: StoredAlert[] = [];
  readonly changed = new Set<AlertThread>();
  readonly replies: Announcement[] = [];
  readonly plans: WantedPlan[] = [];
  /** The alerts that have ended, which `tellResolved` is yet to be called for. */
  readonly ended = new Map<AlertThread, ThreadAlert[]>();
  /** The thread that it has opened. */
  opened: AlertThread | undefined;

  constructor(
    private readonly topic: string,
    private readonly now: number,
  ) {}

  /** Alerts that have a thread. */
  follow(thread: AlertThread, heard: readonly HeardAlert[]): void {
    const moved = heard.flatMap(({ known, deliveries }) => {
      const alert = { ...known!, ...statusAfter(known, deliveries) };
      this.alerts.push(alert);
      return alert.endsAt === known!.endsAt ? [] : [inThread(alert)];
    });
    this.noteTruncated(thread, heard);
    if (moved.length === 0) return;
    const byId = new Map(moved.map((alert) => [alert.id, alert]));
    thread.alerts = thread.alerts.map((alert) => byId.get(alert.id) ?? alert);
    this.changed.add(thread);
    if (stillFiring(moved).length > 0) this.reply(thread, joinedView('again', stillFiring(moved), thread));
    this.noteEnded(thread, moved);
  }

  tellResolved(thread: AlertThread, ended: readonly ThreadAlert[], aftermath: Aftermath): void {
    thread.stillFound = aftermath.findings;
    this.reply(thread, resolvedView(ended, thread, aftermath));
  }

  /** Alerts without a thread. One that was never seen firing is kept for the timeline, and not posted. */
  admit(heard: readonly HeardAlert[], latest: AlertThread | undefined, examination: Examination): void {
    const { masker } = examination;
    const fired = heard.filter(hasFired);
    this.alerts.push(...heard.filter((each) => !hasFired(each)).map((each) => this.toStored(each, masker)));
    if (fired.length === 0) return;

    const fresh = fired.map((each) => this.toStored(each, masker));
    const why = latest && reasonToJoin(latest, fresh, this.now);
    const thread = latest && why ? latest : this.open(fired[0]!, fresh, latest, examination);
    const told = new Set(stillFiring(thread.alerts).map(headlineOf));
    this.noteTruncated(thread, fired);
    thread.alerts.push(...fresh.map(inThread));
    for (const [index, { name }] of fresh.entries()) {
      if (thread.details.length >= SHOWN.details || thread.details.some((each) => each.name === name)) continue;
      const { texts, labels, isWithheld } = fired[index]!.deliveries[0];
      const shown = (all: string[], most: number): string[] => all.map((text) => truncate(masker.known(text), most));
      thread.details.push({ name, isWithheld, texts: shown(texts, SHOWN.text), labels: shown(labels, SHOWN.label) });
    }
    this.alerts.push(...fresh.map((alert) => ({ ...alert, thread: thread.key })));
    this.changed.add(thread);
    this.noteEnded(thread, fresh);

    // More of the same only changes the count in the first message.
    const isOtherCause = examination.findings !== thread.findings;
    const firing = stillFiring(fresh);
    if (
      why &&
      firing.length > 0 &&
      (isOtherCause || why === 'flapping' || firing.some((alert) => !told.has(headlineOf(alert))))
    ) {
      this.reply(thread, [...joinedView(why, firing, thread), ...(isOtherCause ? examination.view : [])]);
      thread.findings = examination.findings;
    }
    if (thread.hasRelease)
      for (const [index, alert] of fresh.entries())
        if (alert.endsAt === null) this.wantPlan(thread, fired[index]!, alert);
  }

  private open(
    { deliveries: [{ route, entry }] }: HeardAlert,
    fresh: readonly StoredAlert[],
    latest: AlertThread | undefined,
    { view, foundNoCause, findings }: Examination,
  ): AlertThread {
    const { id, address } = fresh[0]!;
    const [namespace, another] = unique(fresh.map((alert) => alert.namespace));
    return (this.opened = {
      format: FORMAT,
      // The same in every process, in case two work on one batch after a lock has lapsed.
      key: `alert:${id}:${entry}`,
      channel: route.channel,
      place: address ?? (namespace && another === undefined ? `${route.cluster}/${namespace}` : route.cluster),
      hasRelease: address !== null,
      openedAt: this.now,
      alerts: [],
      details: [],
      explanation: view,
      foundNoCause,
      stillFound: [],
      findings,
      repeated: repeatedSince(latest, fresh, this.now),
      truncated: 0,
      plans: [],
      replies: 0,
    });
  }

  private wantPlan(thread: AlertThread, { deliveries: [{ route }] }: HeardAlert, { name }: StoredAlert): void {
    if (!route.runbook) return;
    const inputs = inputsOfRoute(route);
    const wanted = commandLine([route.runbook, ...inputs]);
    if (thread.plans.includes(wanted)) return;
    const key = `${thread.key}:plan:${thread.plans.push(wanted)}`;
    this.plans.push({ format: FORMAT, key, thread: thread.key, runbook: route.runbook, inputs, alert: name });
  }

  /** A group that outgrows `max_alerts` may repeat only alerts that are known. */
  private noteTruncated(thread: AlertThread, heard: readonly HeardAlert[]): void {
    const truncated = Math.max(...heard.map(({ deliveries }) => deliveries.at(-1)!.truncated));
    if (truncated <= thread.truncated) return;
    thread.truncated = truncated;
    this.changed.add(thread);
  }

  private noteEnded(thread: AlertThread, alerts: readonly ThreadAlert[]): void {
    for (const alert of alerts) if (alert.endsAt !== null) remember(this.ended, thread, () => []).push(alert);
  }

  private reply(thread: AlertThread, view: Block[]): void {
    this.replies.push({ key: `${thread.key}:${++thread.replies}`, channel: thread.channel, replyTo: thread.key, view });
  }

  private toStored({ deliveries, known, release }: HeardAlert, masker: Masker): StoredAlert {
    const [{ id, series, name, severity, subject, startsAt, route }] = deliveries;
    const outline = release instanceof KedgeError ? undefined : release?.outline;
    const [object] = subject.objects;
    return {
      format: FORMAT,
      id,
      series,
      cluster: route.cluster,
      namespace: outline?.namespace ?? subject.namespace ?? null,
      release: outline?.name ?? null,
      address: outline?.address ?? null,
      name: truncate(masker.known(name), SHOWN.name),
      severity: severity ?? null,
      object: object ? masker.known(`${object.kind}/${object.name}`) : null,
      startsAt,
      ...statusAfter(known, deliveries),
      topic: this.topic,
      thread: null,
    };
  }
}

export function hasFired({ deliveries }: HeardAlert): boolean {
  return deliveries.some(({ status }) => status === 'firing');
}

/** Many rules come in pairs of one name, a warning and a critical one. */
function headlineOf({ name, severity }: ThreadAlert): string {
  return `${name} ${severity}`;
}

function inThread({ id, series, name, severity, object, startsAt, endsAt }: StoredAlert): ThreadAlert {
  return { id, series, name, severity, object, startsAt, endsAt };
}
