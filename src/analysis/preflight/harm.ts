import type { Conclusion } from '../../model/finding/finding.js';
import type { Deploy } from './deploy.js';
import { predictDeletedObjects } from './dropped.js';

export const harmCodes: Record<string, string> = {};

/** What the upgrade would harm although it succeeds. */
export async function predictHarm(deploy: Deploy): Promise<Conclusion[]> {
  return predictDeletedObjects(deploy);
}
