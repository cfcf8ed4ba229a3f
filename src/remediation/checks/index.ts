import type { Check } from '../engine/check.js';
import { expressionCheck } from './expression.js';
import { field } from './field.js';
import { inSync } from './in-sync.js';
import { paused } from './paused.js';
import { reconciled } from './reconciled.js';
import { rolledOut } from './rolled-out.js';
import { status } from './status.js';

/** Those that a runbook calls by name. */
export const namedChecks: readonly Check[] = [status, field, inSync, rolledOut, paused, reconciled];

export const checks: readonly Check[] = [...namedChecks, expressionCheck];
