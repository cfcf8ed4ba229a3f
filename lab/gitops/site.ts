import { randomBytes } from 'node:crypto';
import { stringify } from 'yaml';
import { dig, type JsonObject } from '../../src/model/manifest/json.js';
import { configMap, deployment, objectYaml, service } from '../incidents/objects.js';
import type { PodLab } from '../pod-lab.js';
import { waitFor } from '../processes.js';
import { GitRepository, type GitServerAddress } from './git-server.js';

/** The names that keep one incident apart from the others. */
export interface Names {
  /** Where the workload runs. */
  namespace: string;
  /** Where the HelmRelease, its source and its Helm record lie. */
  fluxNamespace: string;
  /** Of the HelmRelease or the Application. */
  name: string;
}

export function uniqueNames(): Names {
  const suffix = randomBytes(3).toString('hex');
  return { namespace: `shop-${suffix}`, fluxNamespace: `flux-${suffix}`, name: `web-${suffix}` };
}

export const IMAGE = 'registry.example.com/web';

/** A Deployment, its Service and a ConfigMap, as the files of a chart in the folder `chart`. */
export function webChart(version: string, values: object = {}): Record<string, string> {
  const pods = { app: '{{ .Values.app }}' };
  return {
    'chart/Chart.yaml': stringify({ apiVersion: 'v2', name: 'web', version }),
    'chart/values.yaml': stringify({ app: 'web', tag: version, currency: 'EUR', ...values }),
    'chart/templates/deployment.yaml': deployment({ name: 'web' }, `${IMAGE}:{{ .Values.tag }}`, pods),
    'chart/templates/service.yaml': service({ name: 'web' }, pods),
    'chart/templates/settings.yaml': configMap({ name: 'settings' }, { currency: '{{ .Values.currency }}' }),
  };
}

/** One incident's namespaces and Git repository, on a cluster where the real controllers run. */
export class Site {
  readonly git: GitRepository;

  private constructor(
    readonly lab: PodLab,
    readonly server: GitServerAddress,
    readonly names: Names,
  ) {
    this.git = new GitRepository(server, names.name);
  }

  static async open(lab: PodLab, server: GitServerAddress): Promise<Site> {
    const names = uniqueNames();
    await Promise.all([lab.createNamespace(names.namespace), lab.createNamespace(names.fluxNamespace)]);
    return new Site(lab, server, names);
  }

  async create(namespace: string, apiVersion: string, kind: string, name: string, spec: object): Promise<void> {
    await this.lab.kubectl(['-n', namespace, 'create', '-f', '-'], objectYaml(apiVersion, kind, { name }, { spec }));
  }

  async patch(namespace: string, object: string, patch: object): Promise<void> {
    await this.lab.kubectl(['-n', namespace, 'patch', object, '--type=merge', '--patch', JSON.stringify(patch)]);
  }

  /** Waits until the object passes the test, and gives it. */
  async until(namespace: string, object: string, test: (live: JsonObject) => unknown): Promise<JsonObject> {
    let last: JsonObject | undefined;
    const probe = async (): Promise<JsonObject | undefined> => {
      last = await this.lab.get<JsonObject>(namespace, object).catch(() => undefined);
      await new Promise((resolve) => setTimeout(resolve, 200));
      return last && test(last) ? last : undefined;
    };
    return waitFor(`${namespace}/${object}`, probe).catch((error: Error) => {
      throw new Error(`${error.message}. Its status: ${JSON.stringify(dig(last, 'status'))}`);
    });
  }

  /** As `kubectl set image` at 3 a.m. */
  async hotfix(tag: string = '1.0.1-hotfix'): Promise<void> {
    await this.lab.kubectl(['-n', this.names.namespace, 'set', 'image', 'deployment/web', `app=${IMAGE}:${tag}`]);
  }

  async rolledOut(): Promise<void> {
    await this.lab.kubectl(['-n', this.names.namespace, 'rollout', 'status', 'deployment/web', '--timeout=90s']);
  }
}
