import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { canonicalJson } from '../../model/manifest/json.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { listAndWatch } from '../../platform/kube/list-and-watch.js';
import { type RecordRef, type Storage, storageResources, toRecordRef } from '../../sources/helm/record-ref.js';
import type { RecordChange } from './release-progress.js';
import { findRecordPlaces, type RecordPlaces } from './watch-scope.js';

export interface StreamParts {
  scope: string;
  signal: AbortSignal;
  openCluster(): Promise<Cluster>;
  onListed(ref: RecordRef): void;
  onChange(change: RecordChange): void;
  onConnected(stream: string): void;
  onExpired(stream: string): void;
  /** Without a `stream`, the scope could not be resolved. */
  onFailure(error: unknown, stream?: string): void;
}

const DRIVERS = Object.keys(storageResources) as Storage[];
const PLACES_MS = 120_000;
const [FIRST_RETRY_MS, LAST_RETRY_MS] = [500, 30_000];

/** The changes of Helm's records in one scope: one stream for each storage driver and place. */
export class RecordStreams {
  private readonly connected = new Map<string, boolean>();

  constructor(
    private readonly parts: StreamParts,
    /** Where each stream has got to, by `driver/namespace`. */
    readonly versions: Record<string, string>,
  ) {}

  isUp(): Record<string, boolean> {
    const isUp = (driver: Storage): boolean => {
      const own = [...this.connected].filter(([stream]) => stream.startsWith(`${driver}/`));
      return own.length > 0 && own.every(([, isConnected]) => isConnected);
    };
    return Object.fromEntries(DRIVERS.map((driver) => [driver, isUp(driver)]));
  }

  /** Until the signal aborts. It never rejects. */
  async run(): Promise<void> {
    const { scope, signal, openCluster, onFailure } = this.parts;
    let running: { places: RecordPlaces; stop(): Promise<unknown> } | undefined;
    for (let pauseMs = FIRST_RETRY_MS / 2; !signal.aborted;) {
      try {
        if (running?.places.mayChange ?? true) {
          const cluster = await openCluster();
          const places = await findRecordPlaces(cluster, scope);
          if (canonicalJson(places) !== canonicalJson(running?.places ?? null)) {
            await running?.stop();
            running = { places, stop: this.start(cluster, places) };
          }
        }
      } catch (error) {
        if (!signal.aborted) onFailure(error);
      }
      pauseMs = running ? PLACES_MS : Math.min(LAST_RETRY_MS, pauseMs * 2);
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
    await running?.stop();
  }

  private start(cluster: Cluster, { namespaces }: RecordPlaces): () => Promise<unknown> {
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    this.connected.clear();
    const watching = cluster.with({ signal: stop.signal });
    const streams = namespaces.flatMap((namespace) =>
      DRIVERS.map((driver) => this.follow(watching, driver, namespace)),
    );
    return () => {
      stop.abort();
      return Promise.all(streams);
    };
  }

  private follow(cluster: Cluster, driver: Storage, namespace: string | undefined): Promise<void> {
    const { onListed, onChange, onConnected, onExpired, onFailure } = this.parts;
    const stream = `${driver}/${namespace ?? '*'}`;
    const resource = storageResources[driver];
    this.connected.set(stream, false);
    return listAndWatch(
      cluster,
      { resource, namespace, labelSelector: 'owner=helm', replayFrom: this.versions[stream] },
      {
        onListed: (objects) => objects.flatMap((object) => toRecordRef(object) ?? []).forEach(onListed),
        onEvent: ({ resourceVersion, change }) => {
          const ref = change && toRecordRef(change.object);
          if (ref) onChange({ ref, isDeleted: change.isDeleted });
          this.versions[stream] = resourceVersion;
        },
        onConnected: () => {
          if (!this.connected.get(stream)) onConnected(stream);
          this.connected.set(stream, true);
        },
        onExpired: () => onExpired(stream),
        onFailure: (error) => {
          this.connected.set(stream, false);
          onFailure(error, stream);
        },
      },
    );
  }
}
