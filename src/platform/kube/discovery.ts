import { groupBy } from '../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { ExpiringCache } from '../../base/expiring-cache.js';
import { child, type Json, listAt, textAt } from '../../model/manifest/json.js';
import { groupOf } from '../../model/manifest/object-ref.js';
import type { ApiClient } from './api-client.js';

export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

const KEEP_MS = 60_000;
/** A kind that is not listed may have been installed a moment ago. */
const KEEP_ABSENCE_MS = 250;
const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json';
const API_VERSION = /^([a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*$/;

export function apiPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

/** Which kinds a cluster serves. */
export class Discovery {
  private readonly resources = new ExpiringCache<Resource[]>();
  private readonly versions = new ExpiringCache<string[]>();
  private readonly preloads = new ExpiringCache<unknown>();
  private preloading: Promise<unknown> | undefined;

  constructor(private readonly client: ApiClient) {}

  /** Asks for all kinds at once, while the caller finds out which it needs. A server before 1.30 may not say. */
  preload(signal: AbortSignal | undefined): void {
    const load = async (path: string): Promise<void> => {
      const list = await this.client.request({ path, accept: AGGREGATED, once: true, signal });
      for (const group of listAt(list, 'items')) {
        for (const version of listAt(group, 'versions').filter((each) => textAt(each, 'freshness') === 'Current')) {
          const apiVersion = [textAt(group, 'metadata', 'name'), textAt(version, 'version')].filter(Boolean).join('/');
          const resources = listAt(version, 'resources').map((entry) => fromAggregated(apiVersion, entry));
          void this.resources.get(apiVersion, KEEP_MS, async () => resources);
        }
      }
    };
    this.preloading = this.preloads.get('', KEEP_MS, () => Promise.allSettled(['/api', '/apis'].map(load)));
  }

  /** Undefined when the cluster does not serve this kind at this version. */
  async resource(apiVersion: string, kind: string): Promise<Resource | undefined> {
    // It comes from a record, and becomes part of a URL.
    if (!API_VERSION.test(apiVersion)) return undefined;
    const find = async (maxAgeMs: number): Promise<Resource | undefined> =>
      (await this.resourcesOf(apiVersion, maxAgeMs)).find((resource) => resource.kind === kind);
    return (await find(KEEP_MS)) ?? find(KEEP_ABSENCE_MS);
  }

  /** The kind, in any letter case, at its preferred version in each group that has it. */
  async find(kind: string, group?: string): Promise<Resource[]> {
    return (await this.preferred(group)).filter((resource) => resource.kind.toLowerCase() === kind.toLowerCase());
  }

  /** Each kind of one group or of all, at its preferred version. */
  async preferred(group?: string): Promise<Resource[]> {
    const versions = (await this.apiVersions()).filter((version) => group === undefined || groupOf(version) === group);
    const lists = await Promise.all(
      versions.map(async (version) => {
        const list = await attempt(this.resourcesOf(version, group === undefined ? KEEP_ABSENCE_MS : KEEP_MS));
        // One broken aggregated API must not hide every other group.
        if (list instanceof KedgeError && group !== undefined) throw list;
        return list instanceof KedgeError ? [] : list;
      }),
    );
    const kinds = groupBy(lists.flat(), ({ apiVersion, kind }) => `${kind}.${groupOf(apiVersion)}`);
    return [...kinds.values()].map(([first]) => first);
  }

  /** A group's kinds. One that is served at several versions comes once for each. */
  async kindsIn(group: string): Promise<Resource[]> {
    const versions = (await this.apiVersions()).filter((version) => groupOf(version) === group);
    return (await Promise.all(versions.map((version) => this.resourcesOf(version, KEEP_ABSENCE_MS)))).flat();
  }

  /** Whether the kind is served now, at this version or another. */
  async servesKind({ apiVersion, kind }: Resource): Promise<boolean> {
    return (await this.kindsIn(groupOf(apiVersion))).some((resource) => resource.kind === kind);
  }

  /** Every served group version, each group's preferred one first. */
  private apiVersions(): Promise<string[]> {
    return this.versions.get('', KEEP_ABSENCE_MS, async () => {
      const groups = listAt(await this.client.request({ path: '/apis' }), 'groups');
      const versions = groups.flatMap((group) => [child(group, 'preferredVersion'), ...listAt(group, 'versions')]);
      return [...new Set(['v1', ...versions.flatMap((version) => textAt(version, 'groupVersion') ?? [])])];
    });
  }

  private async resourcesOf(apiVersion: string, maxAgeMs: number): Promise<Resource[]> {
    await this.preloading;
    return this.resources.get(apiVersion, maxAgeMs, async () => {
      const list = await this.client.request({ path: apiPath(apiVersion) }).catch((error: unknown) => {
        if (hasCode(error, 'not-found')) return {};
        throw error;
      });
      return listAt(list, 'resources')
        .map((entry) => ({
          apiVersion,
          kind: textAt(entry, 'kind') ?? '',
          plural: textAt(entry, 'name') ?? '',
          namespaced: child(entry, 'namespaced') === true,
        }))
        .filter(({ plural }) => !plural.includes('/'));
    });
  }
}

function fromAggregated(apiVersion: string, entry: Json): Resource {
  return {
    apiVersion,
    kind: textAt(entry, 'responseKind', 'kind') ?? '',
    plural: textAt(entry, 'resource') ?? '',
    namespaced: textAt(entry, 'scope') === 'Namespaced',
  };
}
