import type { Diagnosis } from '../../observation/diagnosis.js';

/** Upgrades that succeeded and did harm. */
export const harmDiagnoses: readonly Diagnosis[] = [];
