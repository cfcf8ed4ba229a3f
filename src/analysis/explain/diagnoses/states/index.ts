import type { Diagnosis } from '../../observation/diagnosis.js';

/** Helm's hooks and release states. */
export const stateDiagnoses: readonly Diagnosis[] = [];
