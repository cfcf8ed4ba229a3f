import type { Diagnosis } from '../../observation/diagnosis.js';
import { hookBlocked } from './hook-blocked.js';
import { hookFailed } from './hook-failed.js';
import { nameInUse } from './name-in-use.js';
import { recordStatus } from './record-status.js';
import { recordTooLarge } from './record-too-large.js';
import { releaseUninstalled } from './release-uninstalled.js';
import { rollbackFailed } from './rollback-failed.js';
import { rolledBack } from './rolled-back.js';
import { stuckUninstalling } from './stuck-uninstalling.js';

/** Helm's hooks and release states. */
export const stateDiagnoses: readonly Diagnosis[] = [
  stuckUninstalling,
  releaseUninstalled,
  hookBlocked,
  hookFailed,
  nameInUse,
  rollbackFailed,
  rolledBack,
  recordTooLarge,
  recordStatus,
];
