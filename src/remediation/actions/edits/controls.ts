import type { FieldEdit } from '../../../model/manifest/fields.js';
import type { Reconciler } from '../../../model/release/reconciler.js';
import type { Planner } from '../../engine/plan/planner.js';
import type { TargetObject } from '../../engine/target-reader.js';

/** How Flux or Argo CD is steered. `subject` is the HelmRelease or the Application. */
export interface Controls {
  pause(subject: TargetObject, planner: Planner): FieldEdit[];
  unpause(reconciler: Reconciler): FieldEdit[];
  /** Has the controller look at once, and do what it would do by itself. */
  wake(planner: Planner): Promise<void>;
  /** Has it deploy what Git has, also where it has given up. */
  retry(planner: Planner, options: { force: boolean; prune: boolean }): Promise<void>;
}
