import { KedgeError } from '../../base/errors.js';
import { type Deployer, describeDeployer, isWrittenByFlux } from './deployer.js';
import type { ReleaseState } from './release-state.js';
import type { ParsedRevision } from './revision.js';

/** Set when Flux's record places its objects in another namespace, and no HelmRelease bears that out. */
export function unconfirmedNamespace(
  release: ReleaseState,
  { revision: { claimedNamespace }, objects }: ParsedRevision,
): KedgeError | undefined {
  if ((claimedNamespace ?? release.namespace) === release.namespace) return undefined;
  const recorded = objects.map((object) => ({ recorded: object }));
  if (!isWrittenByFlux(release, recorded)) return undefined;
  // Anyone who can write a Secret can forge a record, so its word alone must not lead Kedge to another namespace.
  return new KedgeError(
    'forbidden',
    `The record of ${release.label} says that Flux put its objects in namespace ${claimedNamespace}, and Kedge found no HelmRelease that agrees.`,
    { hint: "Check that the HelmRelease exists, has that targetNamespace, and that Kedge's account may list it." },
  );
}

export function describeStaleRecord({ label, newest }: ReleaseState, deployer: Deployer): string {
  return `The Helm record of ${label} is stale: since revision ${newest.number}, its objects are deployed by ${describeDeployer(deployer)}.`;
}
