import type { ObjectRef } from '../../model/manifest/object-ref.js';
import type { AlertRoute } from '../../platform/config/schema.js';

/** One alert of one request, masked by format. It waits in the inbox until a worker has dealt with it. */
export interface ReceivedAlert {
  format: number;
  /** Of its cluster, fingerprint and start. */
  id: string;
  /** Of its cluster and fingerprint: the same each time it starts to fire. */
  series: string;
  status: 'firing' | 'resolved';
  name: string;
  severity: string | undefined;
  /** Its `summary`, `description` and `runbook_url`. */
  texts: string[];
  /** Its other labels, as `key=value`. */
  labels: string[];
  /** Its environment lets Slack see neither of those. */
  isWithheld: boolean;
  subject: AlertSubject;
  startsAt: string;
  endsAt: string | null;
  /** In milliseconds. */
  receivedAt: number;
  /** How many alerts Alertmanager left out of its request. */
  truncated: number;
  route: Omit<AlertRoute, 'match'>;
}

/** What the labels say that an alert is about. Every name in it is a valid Kubernetes name. */
export interface AlertSubject {
  namespace?: string;
  /** The likeliest first. */
  objects: Pick<ObjectRef, 'apiVersion' | 'kind' | 'name'>[];
}

/** What is kept of an alert. It is safe to show wherever its cluster and namespace may be read. */
export interface StoredAlert {
  format: number;
  id: string;
  series: string;
  cluster: string;
  /** Where its objects are. Null if its labels name none. */
  namespace: string | null;
  /** The name of its release, and the address, whose namespace differs for some Flux releases. */
  release: string | null;
  address: string | null;
  name: string;
  severity: string | null;
  /** `Kind/name`. */
  object: string | null;
  startsAt: string;
  /** Null until Alertmanager has said that it is resolved. */
  endsAt: string | null;
  /** When its status last changed in Kedge, in milliseconds. */
  changedAt: number;
  /** When Alertmanager last sent it, in milliseconds. */
  heardAt: number;
  /** Alerts of one topic may share a message. */
  topic: string;
  /** The key of the message in whose thread it is. Null if it was never seen firing. */
  thread: string | null;
}
