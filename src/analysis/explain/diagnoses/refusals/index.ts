import type { Diagnosis } from '../../observation/diagnosis.js';

/** Writes that the server refused. */
export const refusalDiagnoses: readonly Diagnosis[] = [];
