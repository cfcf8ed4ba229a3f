import type { Diagnosis } from '../../observation/diagnosis.js';
import { fieldsPruned } from './fields-pruned.js';
import { writeRefused } from './write-refused.js';

/** Writes that the server refused, in whole or in part. */
export const refusalDiagnoses: readonly Diagnosis[] = [writeRefused, fieldsPruned];
