import type { Diagnosis } from '../../observation/diagnosis.js';

/** Objects that no longer reach the pods they are for. */
export const referenceDiagnoses: readonly Diagnosis[] = [];
