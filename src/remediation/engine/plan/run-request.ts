import type { EntryPoint, Person } from '../../../model/run/run.js';

export interface RunRequest {
  door: EntryPoint;
  requester: Person;
  reason?: string;
  /** When it was first asked for, if this plans it again. */
  createdAt?: string;
}
