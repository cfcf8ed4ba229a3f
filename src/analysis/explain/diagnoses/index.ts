import type { Diagnosis } from '../observation/diagnosis.js';
import { absentRelease } from './absent-release.js';
import { chartChangedInPlace } from './chart-changed-in-place.js';
import { controllerDiagnoses } from './controllers/index.js';
import { fieldDropped } from './field-dropped.js';
import { fixNotInSource } from './fix-not-in-source.js';
import { fixUndone } from './fix-undone.js';
import { fluxSources } from './flux-sources.js';
import { forceReplace } from './force-replace.js';
import { generatedName } from './generated-name.js';
import { harmDiagnoses } from './harm/index.js';
import { leftByUninstall } from './left-by-uninstall.js';
import { liveDrift } from './live-drift.js';
import { nameCollision } from './name-collision.js';
import { notAdoptable } from './not-adoptable.js';
import { ownershipConflict } from './ownership-conflict.js';
import { partlyApplied } from './partly-applied.js';
import { referenceDiagnoses } from './references/index.js';
import { refusalDiagnoses } from './refusals/index.js';
import { removedApi } from './removed-api.js';
import { stateDiagnoses } from './states/index.js';
import { stuckPending } from './stuck-pending.js';
import { unexpectedObject } from './unexpected-object.js';
import { unexpectedRelease } from './unexpected-release.js';
import { unreviewedChange } from './unreviewed-change.js';
import { upgradeFailed } from './upgrade-failed.js';
import { versionDowngraded } from './version-downgraded.js';
import { versionUnpinned } from './version-unpinned.js';
import { workloadDiagnoses } from './workloads/index.js';

/** Findings of equal severity keep this order, so what blocks a deploy comes before what follows from it. */
export const diagnoses: readonly Diagnosis[] = [
  stuckPending,
  leftByUninstall,
  ...stateDiagnoses,
  removedApi,
  notAdoptable,
  ownershipConflict,
  ...refusalDiagnoses,
  forceReplace,
  ...harmDiagnoses,
  ...workloadDiagnoses,
  ...referenceDiagnoses,
  ...controllerDiagnoses,
  upgradeFailed,
  partlyApplied,
  nameCollision,
  unexpectedRelease,
  unexpectedObject,
  absentRelease,
  versionDowngraded,
  fluxSources,
  fieldDropped,
  chartChangedInPlace,
  unreviewedChange,
  fixUndone,
  liveDrift,
  fixNotInSource,
  versionUnpinned,
  generatedName,
];
