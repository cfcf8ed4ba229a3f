import type { Conclusion, Remedy } from '../../../model/finding/finding.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import type { Path } from '../../../model/manifest/field-path.js';
import type { Harm } from '../../diff/load-bearing.js';
import type { StrayValue } from './supplied-values.js';
import type { Deed } from './upgrade.js';

export const harmfulUpgradeCodes = {
  'values-lost': 'An upgrade went without values that were supplied before, so they fell back to the defaults.',
  'values-unread': 'Values are still supplied, but the new chart no longer reads them under those keys.',
  'secret-regenerated': 'An upgrade gave a password, key or CA a new random value.',
  'object-deleted':
    'An upgrade deleted a claim, CRD, Ingress, load balancer, Namespace or StatefulSet, or an object that the release still uses.',
  'data-left-behind': 'After a rename, pods mount new storage while their data stays in the old claim.',
  'replicas-fell': "A workload's replicas fell to a default.",
};

/** One thing that an upgrade broke. */
export interface Damage extends Harm, Pick<Conclusion, 'subject' | 'evidence' | 'advice' | 'explains' | 'rulesOut'> {
  code: Exclude<keyof typeof harmfulUpgradeCodes, `values-${string}`> | 'field-dropped';
  deed: Deed;
  /** As the revision before had it. */
  object: ManifestObject;
  /** The field, unless the whole object went. */
  path?: Path;
  /** Its own cause, where that says more than which inputs changed. */
  cause?: string;
  /** The values may have changed with good reason, but nobody wants this result of it. */
  isSideEffect?: boolean;
  /** Going back does not bring back what was lost. */
  isIrreversible?: boolean;
  /** The revision to go back to, if that is not the one before. */
  lastGood?: number;
  /** Restores just this. */
  repairs?: Remedy[];
  /** It has been put right in part, and what is left is only worth a note. */
  mended?: { how: string; advice: string };
}

export interface TracedDamage extends Damage {
  /** The lost or unread values from which it follows. */
  strays: StrayValue[];
}

export const MENDED_BY_HAND: Damage['mended'] = {
  how: "A manual edit has corrected the live object, but not Helm's record.",
  advice: 'Put it in the values too, or the next upgrade does the same again.',
};
