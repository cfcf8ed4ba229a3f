import type { Masker } from '../../../model/masking/masker.js';
import type { EntryPoint, Person } from '../../../model/run/run.js';

export interface RunRequest {
  door: EntryPoint;
  requester: Person;
  reason?: string;
  /** When it was first asked for, if this plans it again. */
  createdAt?: string;
  /** Which stage is planned, counted from 1. */
  stage?: number;
}

/**
 * Whether its reason and inputs come from a stored run, and so were checked for secrets when it was asked for. To check
 * them again, by rules that may have changed since, would change a plan that is waiting for approval.
 */
export function isStored({ door, createdAt }: RunRequest): boolean {
  return door === 'slack' && createdAt !== undefined;
}

/** What the requester typed, safe to store and to write to the cluster. */
export function maskTyped(masker: Masker, request: RunRequest, text: string): string {
  return isStored(request) ? text : masker.typed(text);
}
