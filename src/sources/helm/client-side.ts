import { groupOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import type { Shape } from '../../model/schema/shape.js';

/** Client-side Helm patches the kinds that are not compiled into it from the old manifest to the new, unaware of what is live. */
export function isPatchedThreeWay({ apiVersion }: ObjectRef, shape: Shape): boolean {
  return (
    shape.builtIn && groupOf(apiVersion) !== 'apiregistration.k8s.io' && apiVersion !== 'apiextensions.k8s.io/v1beta1'
  );
}
