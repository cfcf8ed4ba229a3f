import type { Action } from './action.js';
import { adoptObject } from './adopt-object.js';
import { finishUpgrade } from './finish-upgrade.js';
import { keepLive } from './keep-live.js';
import { migrateApi } from './migrate-api.js';
import { patch } from './patch.js';
import { pinSource } from './pin-source.js';
import { pinVersion } from './pin-version.js';
import { reapply } from './reapply.js';
import { reclaimFields } from './reclaim-fields.js';
import { restart } from './restart.js';
import { restoreField } from './restore-field.js';
import { rollback } from './rollback.js';
import { scale } from './scale.js';
import { stableAlias } from './stable-alias.js';
import { unstick } from './unstick.js';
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
  pinVersion,
  pinSource,
  stableAlias,
  patch,
  scale,
  restart,
  wait,
];
