import { eventsInspection } from './events.js';
import { findingsInspection } from './findings.js';
import type { Inspection } from './inspection.js';
import { logsInspection } from './logs.js';
import { podsInspection } from './pods.js';

export const inspections: readonly Inspection[] = [
  podsInspection,
  eventsInspection,
  logsInspection,
  findingsInspection,
];
