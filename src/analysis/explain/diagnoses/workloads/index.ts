import type { Diagnosis } from '../../observation/diagnosis.js';

/** Pods that do not work. */
export const workloadDiagnoses: readonly Diagnosis[] = [];
