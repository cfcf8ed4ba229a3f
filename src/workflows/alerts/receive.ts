import { sha256 } from '../../base/hash.js';
import { FORMAT } from '../../base/stored-format.js';
import { canonicalJson } from '../../model/manifest/json.js';
import { Masker } from '../../model/masking/masker.js';
import type { AlertRoute } from '../../platform/config/schema.js';
import { allowsNamespace, type Access } from '../../platform/kube/access.js';
import type { ReceivedAlert } from './alert.js';
import type { SentAlert } from './notification.js';
import { namesExporter, subjectOf } from './subject.js';

/** Longer than what is shown, so that a release's secret is still whole when it is looked for. */
const KEPT_CHARACTERS = 1000;
const MOST_LABELS = 12;
/** They are shown elsewhere, or say only how the series was scraped. */
const UNSHOWN = /^(alertname|severity|prometheus(_replica)?|endpoint|metrics_path|uid)$/;

export function routeFor(routes: readonly AlertRoute[], { labels }: Pick<SentAlert, 'labels'>): AlertRoute | undefined {
  // As in Prometheus, a label that is absent is empty.
  const valueOf = (key: string): string => (Object.hasOwn(labels, key) ? labels[key]! : '');
  return routes.find(({ match }) => Object.entries(match).every(([key, value]) => valueOf(key) === value));
}

/** As the words of `run`. */
export function inputsOfRoute({ inputs }: ReceivedAlert['route']): string[] {
  return Object.entries(inputs).flatMap(([key, value]) => [value].flat().map((each) => `${key}=${each}`));
}

/** Keeps only what the route's environment lets Slack see. Nothing that it returns comes from a `cluster` label. */
export function toReceivedAlert(
  sent: SentAlert,
  { match, ...route }: AlertRoute,
  access: Access,
  { receivedAt, truncated }: Pick<ReceivedAlert, 'receivedAt' | 'truncated'>,
): ReceivedAlert {
  const labels = new Map(Object.entries(sent.labels));
  const { namespace, objects } = subjectOf(labels);
  const isAllowed = namespace === undefined ? access.readsClusterScoped : allowsNamespace(access, namespace);
  const showsText = isAllowed && access.readsFreeText;
  const { summary, description, message, runbook_url: runbook } = sent.annotations ?? {};
  const series = sha256(canonicalJson([route.cluster, sent.fingerprint || sent.labels])).slice(0, 32);
  const severity = labels.get('severity');
  const endsAt = sent.endsAt && sent.endsAt >= sent.startsAt ? sent.endsAt : new Date(receivedAt);
  return {
    format: FORMAT,
    id: `${series}-${sent.startsAt.getTime()}`,
    series,
    status: sent.status,
    name: masked(labels.get('alertname') ?? '') || 'An alert without a name',
    severity: severity && /^[A-Za-z]{1,12}\d?$/.test(severity) ? severity : undefined,
    texts: showsText ? [summary, description ?? message, runbook].flatMap((text) => masked(text ?? '') || []) : [],
    labels: showsText ? shownLabels(labels) : [],
    isWithheld: !showsText,
    subject: { namespace, objects: isAllowed ? objects : [] },
    startsAt: sent.startsAt.toISOString(),
    endsAt: sent.status === 'resolved' ? endsAt.toISOString() : null,
    receivedAt,
    truncated,
    route,
  };
}

function shownLabels(labels: ReadonlyMap<string, string>): string[] {
  return [...labels]
    .filter(([key]) => !UNSHOWN.test(key) && !namesExporter(labels, key))
    .slice(0, MOST_LABELS)
    .map(([key, value]) => masked(`${key}=${value}`));
}

function masked(text: string): string {
  // Half a credential would not be recognised, so a word that the cut divides goes.
  const start = text.slice(0, KEPT_CHARACTERS);
  const kept = start === text ? text : `${start.slice(0, start.lastIndexOf(' ') + 1)}…`;
  return new Masker({ readsFreeText: true }).log(kept).replace(/\s+/g, ' ').trim();
}
