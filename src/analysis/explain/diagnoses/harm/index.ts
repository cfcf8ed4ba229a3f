import type { Diagnosis } from '../../observation/diagnosis.js';
import { harmfulUpgrade } from './harmful-upgrade.js';

/** Upgrades that succeeded and did harm. */
export const harmDiagnoses: readonly Diagnosis[] = [harmfulUpgrade];
