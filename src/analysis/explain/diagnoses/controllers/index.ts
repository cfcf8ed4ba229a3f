import type { Diagnosis } from '../../observation/diagnosis.js';
import { applicationState } from './application-state.js';
import { helmReleaseNotReady } from './helm-release-not-ready.js';
import { controllerPaused } from './paused.js';
import { sourceFailing } from './source-failing.js';
import { staleRecord } from './stale-record.js';
import { syncFailed } from './sync-failed.js';

/** What Flux or Argo CD cannot do, or has been told not to. */
export const controllerDiagnoses: readonly Diagnosis[] = [
  helmReleaseNotReady,
  sourceFailing,
  syncFailed,
  applicationState,
  controllerPaused,
  staleRecord,
];

/** Those that only a HelmRelease or an Application shows. */
export const controllerCodes: string[] = [helmReleaseNotReady, syncFailed, applicationState, controllerPaused].flatMap(
  ({ codes }) => Object.keys(codes),
);
