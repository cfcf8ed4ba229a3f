import { join } from 'node:path';
import type { HelmMajor, Lab } from '../lab.js';
import type { Finished } from '../processes.js';
import { projectRoot } from '../tools.js';

export interface StageOptions {
  helm: HelmMajor;
  /** Must exist already. */
  namespace: string;
}

export interface Staged {
  release: string;
  namespace: string;
}

export interface StagedRelease extends Staged {
  /** Path of what the next upgrade renders. */
  pipelineRender: string;
  /** The next `helm upgrade`, which the incident stands in the way of. */
  upgrade(extraArgs?: string[]): Promise<Finished>;
}

export interface Refused {
  /** What Helm printed, from `Error:` on. */
  error: string;
}

/** Supplied values by dotted path, as `--set` takes them. */
export type Sets = Record<string, string | number | boolean>;

/** One release as its pipeline handles it. */
export interface Pipeline {
  /** `helm upgrade --install`, which must succeed. */
  deploy(chart: string, args?: string[]): Promise<void>;
  /** `helm upgrade --install`, whatever comes of it. */
  upgrade(chart: string, args?: string[]): Promise<Finished>;
  /** The path of a file that holds the output of `helm template`. */
  render(chart: string, args?: string[]): Promise<string>;
  /** The release, with `chart` as what it deploys next. */
  next(chart: string, args?: string[]): Promise<StagedRelease>;
}

export function pipelineFor(lab: Lab, { helm, namespace }: StageOptions, release: string): Pipeline {
  const target = (chart: string): string[] => [release, chart, '--namespace', namespace];
  const upgrade = (chart: string): string[] => ['upgrade', '--install', ...target(chart)];
  const pipeline: Pipeline = {
    async deploy(chart, args = []) {
      // Validation doubles the time, and the server checks the objects anyway.
      await lab.helm(helm, [...upgrade(chart), '--disable-openapi-validation', ...args]);
    },
    upgrade: (chart, args = []) => lab.tryHelm(helm, [...upgrade(chart), ...args]),
    async render(chart, args = []) {
      const manifest = await lab.helm(helm, ['template', ...target(chart), ...args]);
      return join(await lab.folder({ 'rendered.yaml': manifest }), 'rendered.yaml');
    },
    next: async (chart, args = []) => ({
      release,
      namespace,
      pipelineRender: await pipeline.render(chart, args),
      upgrade: (extraArgs = []) => pipeline.upgrade(chart, [...args, ...extraArgs]),
    }),
  };
  return pipeline;
}

export function chartPath(name: string): string {
  return join(projectRoot, 'lab/charts', name);
}

export function setFlags(sets: Sets): string[] {
  return Object.entries(sets).flatMap(([path, value]) => ['--set', `${path}=${value}`]);
}

/** Throws unless the cluster is as the incident says. */
export function confirm(claim: string, holds: boolean): void {
  if (!holds) throw new Error(`The incident did not happen as staged. Expected that ${claim}.`);
}

/** What Helm printed for an upgrade that had to fail with `expected`. */
export function failureOf({ code, stderr }: Finished, expected: RegExp): string {
  confirm(`Helm fails with ${expected}, but it exited with ${code}:\n${stderr}`, code !== 0 && expected.test(stderr));
  return stderr.slice(Math.max(0, stderr.search(/^Error: /m))).trim();
}

/** Creates objects, or updates them, as the tool named `manager` would. */
export async function applyAs(lab: Lab, manager: string, namespace: string, objects: string[]): Promise<void> {
  const flags = ['--server-side', '--validate=false', `--field-manager=${manager}`];
  await lab.kubectl(['-n', namespace, 'apply', ...flags, '-f', '-'], objects.join('\n---\n'));
}

/** Writes the status that `controller` would, where it does not run. */
export async function setStatus(
  lab: Lab,
  controller: string,
  namespace: string,
  object: string,
  status: object,
): Promise<void> {
  const flags = ['--subresource=status', '--type=merge', `--field-manager=${controller}`];
  await lab.kubectl(['-n', namespace, 'patch', object, ...flags, '--patch', JSON.stringify({ status })]);
}

export async function liveImage(lab: Lab, namespace: string, deployment: string): Promise<string> {
  const output = 'jsonpath={.spec.template.spec.containers[0].image}';
  return lab.kubectl(['-n', namespace, 'get', `deployment/${deployment}`, '-o', output]);
}
