import type { Diagnosis } from '../../observation/diagnosis.js';
import { configNotLoaded } from './config-not-loaded.js';
import { referenceMissing } from './reference-missing.js';
import { serviceUnreachable } from './service-unreachable.js';

/** Objects that no longer reach the pods they are for. */
export const referenceDiagnoses: readonly Diagnosis[] = [serviceUnreachable, configNotLoaded, referenceMissing];
