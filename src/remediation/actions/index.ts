import type { Action } from './action.js';
import { adoptObject } from './adopt-object.js';
import { applyField } from './apply-field.js';
import { bypassWebhook } from './bypass-webhook.js';
import { cancelUninstall } from './cancel-uninstall.js';
import { clearFailedInstall } from './clear-failed-install.js';
import { deleteHook } from './delete-hook.js';
import { deletePod } from './delete-pod.js';
import { finishUpgrade } from './finish-upgrade.js';
import { keepLive } from './keep-live.js';
import { migrateApi } from './migrate-api.js';
import { patch } from './patch.js';
import { pause } from './pause.js';
import { pinSource } from './pin-source.js';
import { pinVersion } from './pin-version.js';
import { reapply } from './reapply.js';
import { reclaimFields } from './reclaim-fields.js';
import { reconcile } from './reconcile.js';
import { recreate } from './recreate.js';
import { replaceStuckPods } from './replace-stuck-pods.js';
import { restart } from './restart.js';
import { restoreField } from './restore-field.js';
import { rollback } from './rollback.js';
import { runJob } from './run-job.js';
import { scale } from './scale.js';
import { stableAlias } from './stable-alias.js';
import { suspend } from './suspend.js';
import { unpause } from './unpause.js';
import { unstick } from './unstick.js';
import { updateCrd } from './update-crd.js';
import { waitForPods } from './wait-for-pods.js';
import { wait } from './wait.js';

export const actions: readonly Action[] = [
  restoreField,
  keepLive,
  reapply,
  finishUpgrade,
  rollback,
  unstick,
  migrateApi,
  adoptObject,
  reclaimFields,
  applyField,
  recreate,
  updateCrd,
  bypassWebhook,
  deleteHook,
  cancelUninstall,
  clearFailedInstall,
  pinVersion,
  pinSource,
  pause,
  unpause,
  reconcile,
  stableAlias,
  patch,
  scale,
  restart,
  replaceStuckPods,
  deletePod,
  suspend,
  runJob,
  wait,
  waitForPods,
];
