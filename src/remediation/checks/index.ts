import type { Check } from '../engine/check.js';
import { field } from './field.js';
import { inSync } from './in-sync.js';
import { paused } from './paused.js';
import { reconciled } from './reconciled.js';
import { rolledOut } from './rolled-out.js';
import { status } from './status.js';

export const checks: readonly Check[] = [status, field, inSync, rolledOut, paused, reconciled];
