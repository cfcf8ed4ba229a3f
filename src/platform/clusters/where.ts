import { KedgeError } from '../../base/errors.js';
import type { Fleet, FleetCluster } from './fleet.js';

/** Where a command looks: its `--cluster`, `-n` and `-A`. */
export interface Where {
  cluster?: string;
  namespace?: string;
  /** As in Helm, a terminal works in the context's namespace unless told otherwise. */
  prefersContextNamespace?: boolean;
}

export function membersIn(fleet: Fleet, cluster: string | undefined): readonly FleetCluster[] {
  return cluster === undefined ? fleet.members : [fleet.member(cluster)];
}

export function agreed(what: string, inAddress: string | undefined, inFlag: string | undefined): string | undefined {
  if (inAddress === undefined || inFlag === undefined || inAddress === inFlag) return inAddress ?? inFlag;
  throw new KedgeError('usage', `The ${what} is given twice, as ${inAddress} and as ${inFlag}.`, {
    hint: 'Give one of them.',
  });
}
