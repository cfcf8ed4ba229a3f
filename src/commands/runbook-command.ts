import type { Config } from '../platform/config/config.js';
import { isCommand } from './parse.js';

/** `rollback checkout` is `run rollback checkout`. A phone may also have given the first word a capital. */
export async function withRunbookAsCommand(words: readonly string[], config: () => Promise<Config>): Promise<string[]> {
  const [first = '', ...rest] = words;
  const name = first.toLowerCase();
  if (isCommand(name)) return [name, ...rest];
  if (!/^[a-z]/.test(name)) return [...words];
  const { loadCatalogue } = await import('../remediation/runbooks/catalogue.js');
  const { runbooks } = await loadCatalogue(await config());
  return runbooks.some((runbook) => runbook.name === name.split('@')[0]) ? ['run', name, ...rest] : [...words];
}
