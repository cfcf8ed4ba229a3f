import { join } from 'node:path';

export const projectRoot: string = join(import.meta.dirname, '..');

/** The pinned programs that `scripts/setup` installs. */
export const tools = {
  etcd: installed('base', 'etcd'),
  apiserver: installed('base', 'kube-apiserver'),
  apiserver118: installed('kube118', 'kube-apiserver'),
  controllerManager: installed('base', 'kube-controller-manager'),
  scheduler: installed('base', 'kube-scheduler'),
  kubectl: installed('base', 'kubectl'),
  helm3: installed('helm3', 'helm'),
  helm4: installed('base', 'helm'),
  valkey: installed('base', 'valkey-server'),
  flux: installed('base', 'flux'),
  gitea: installed('gitea', 'gitea'),
  argocd: installed('gitops', 'argocd'),
  tofu: installed('gitops', 'tofu'),
  alertmanager: installed('alertmanager', 'alertmanager'),
} as const;

export const toolsFolder: string = installed('base', '');

function installed(set: string, program: string): string {
  return join(projectRoot, '.lab/tools', set, 'bin', program);
}
