import type { Diagnosis } from '../../observation/diagnosis.js';
import { workloadFailing } from './workload-failing.js';

/** Pods that do not work. */
export const workloadDiagnoses: readonly Diagnosis[] = [workloadFailing];
