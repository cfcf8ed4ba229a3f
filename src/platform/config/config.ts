import { dirname, resolve } from 'node:path';
import { limits } from '../../base/limits.js';
import type { ConfigFile } from './schema.js';

export interface Config extends ConfigFile {
  /** Undefined when there is no file. */
  path: string | undefined;
}

export const noConfig: Config = {
  path: undefined,
  version: 1,
  clusters: {},
  environments: {},
  expect: [],
  ignore: [],
  reports: [],
  alerts: [],
  watches: [],
  repositories: [],
  runbookFolders: [],
  requestsPerMinute: 120,
};

export async function loadConfig(path: string | undefined): Promise<Config> {
  if (!path) return noConfig;
  // The validator is slow to import, and many commands run without a file.
  const [{ readYamlFile }, { configSchema }] = await Promise.all([import('./yaml-file.js'), import('./schema.js')]);
  const file = await readYamlFile(path, configSchema, limits.configBytes);
  const beside = (relative: string): string => resolve(dirname(path), relative);
  for (const cluster of Object.values(file.clusters)) cluster.kubeconfig &&= beside(cluster.kubeconfig);
  return { ...file, path, runbookFolders: file.runbookFolders.map(beside) };
}
