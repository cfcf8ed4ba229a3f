import { randomBytes } from 'node:crypto';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { type ControlPlaneAddress, kubeconfigText } from './control-plane.js';
import { writeFiles } from './files.js';
import { type Finished, runProgram } from './processes.js';
import { tools } from './tools.js';

export type HelmMajor = 3 | 4;
export const helmMajors: readonly HelmMajor[] = [3, 4];

export interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

/** An engineer's hands on a control plane: real kubectl and real Helm. */
export class Lab {
  constructor(readonly plane: ControlPlaneAddress) {}

  /** Points kubectl and Helm at the lab, and away from the user's own files. */
  get env(): NodeJS.ProcessEnv {
    const home = join(this.plane.folder, 'home');
    return {
      KUBECONFIG: this.plane.kubeconfig,
      KUBECACHEDIR: home,
      HELM_CACHE_HOME: home,
      HELM_CONFIG_HOME: home,
      HELM_DATA_HOME: home,
    };
  }

  async kubectl(args: string[], input?: string): Promise<string> {
    return succeeded(`kubectl ${args.join(' ')}`, await runProgram(tools.kubectl, args, { env: this.env, input }));
  }

  async helm(major: HelmMajor, args: string[], env?: NodeJS.ProcessEnv): Promise<string> {
    return succeeded(`helm ${args.join(' ')}`, await this.tryHelm(major, args, env));
  }

  tryHelm(major: HelmMajor, args: string[], env?: NodeJS.ProcessEnv): Promise<Finished> {
    return runProgram(major === 3 ? tools.helm3 : tools.helm4, args, { env: { ...this.env, ...env } });
  }

  /** One live object as JSON, such as `get('shop', 'deployment/web')`. */
  async get<T>(namespace: string, object: string): Promise<T> {
    return JSON.parse(await this.kubectl(['-n', namespace, 'get', object, '-o', 'json', '--show-managed-fields'])) as T;
  }

  /** Creates a namespace whose name starts with `prefix` and is new. */
  async namespace(prefix: string): Promise<string> {
    const name = `${prefix}-${randomBytes(3).toString('hex')}`;
    await this.createNamespace(name);
    return name;
  }

  async createNamespace(name: string): Promise<void> {
    await this.kubectl(['create', 'namespace', name]);
  }

  /** Writes files into a new folder, and returns its path. */
  async folder(files: Record<string, string | Buffer>): Promise<string> {
    return writeFiles(await mkdtemp(join(this.plane.folder, 'files-')), files);
  }

  /** A chart with one template. */
  chart(template: string, { name = 'app', version = '1.0.0', values = '' } = {}): Promise<string> {
    return this.folder({
      'Chart.yaml': `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
      'values.yaml': values,
      'templates/all.yaml': template,
    });
  }

  /** The kubeconfig of a new ServiceAccount that has `rules` in `namespaces`, or everywhere. */
  async account(rules: PolicyRule[], namespaces?: string[]): Promise<string> {
    const name = `account-${randomBytes(3).toString('hex')}`;
    const rbac = 'rbac.authorization.k8s.io';
    const binding = {
      apiVersion: `${rbac}/v1`,
      roleRef: { apiGroup: rbac, kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', namespace: 'default', name }],
    };
    const items = [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace: 'default' } },
      { apiVersion: `${rbac}/v1`, kind: 'ClusterRole', metadata: { name }, rules },
      ...(namespaces?.map((namespace) => ({ ...binding, kind: 'RoleBinding', metadata: { name, namespace } })) ?? [
        { ...binding, kind: 'ClusterRoleBinding', metadata: { name } },
      ]),
    ];
    await this.kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    const token = (await this.kubectl(['-n', 'default', 'create', 'token', name])).trim();
    return join(await this.folder({ kubeconfig: kubeconfigText({ ...this.plane, token }) }), 'kubeconfig');
  }
}

function succeeded(command: string, { code, stdout, stderr }: Finished): string {
  if (code !== 0) throw new Error(`${command} exited with ${code}:\n${stderr}`);
  return stdout;
}
