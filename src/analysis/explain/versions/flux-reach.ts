import { groupBy, unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatLink, linkAddress, linkTo } from '../../../model/manifest/link.js';
import type { Delivery } from '../../../sources/flux/deliveries.js';
import type { PlacedConclusion } from '../observation/diagnosis.js';
import type { FluxObservation, FluxRelease } from '../observation/flux.js';
import type { ReleaseSummary } from '../observation/observation.js';

/** A Flux object, and the HelmReleases in scope that depend on it. */
export interface Reached {
  object: JsonObject;
  /** The nearest delivery that has it. */
  delivery: Delivery;
  /** The release of that delivery, if it is in scope. */
  own: ReleaseSummary | undefined;
  about: PlacedConclusion['about'];
  /** Those whose own chart it decides, and those that it reaches through a parent. */
  direct: FluxRelease[];
  indirect: FluxRelease[];
}

/** Each object that `pick` gives, once, however many releases share it: one fault is one finding. */
export function distinctDeliveries(
  flux: FluxObservation,
  pick: (delivery: Delivery) => JsonObject | undefined,
): Reached[] {
  const uses = flux.releases.flatMap((release) =>
    release.deliveries.flatMap((delivery, depth) => {
      const object = pick(delivery);
      return object ? [{ object, delivery, depth, release }] : [];
    }),
  );
  const rank = ({ depth, release }: (typeof uses)[number]): number => depth * 2 + (release.observation ? 0 : 1);
  return [...groupBy(uses, ({ object }) => linkAddress(linkTo(object))).values()].map((group) => {
    const { object, delivery, depth, release } = group.toSorted((a, b) => rank(a) - rank(b))[0]!;
    const direct = new Set(group.filter((use) => use.depth === 0).map((use) => use.release));
    return {
      object,
      delivery,
      own: depth === 0 ? release.observation : undefined,
      about: release.observation ?? { namespace: linkTo(release.deliveries[0].applier).namespace },
      direct: [...direct],
      indirect: unique(group.map((use) => use.release)).filter((each) => !direct.has(each)),
    };
  });
}

export function describeReach({ object, delivery, direct, indirect }: Reached): string[] {
  const names = (releases: FluxRelease[]): string =>
    listOf(
      releases.map(({ deliveries }) => formatLink(linkTo(deliveries[0].applier))),
      3,
    );
  const parent = formatLink(linkTo(delivery.applier));
  return [
    direct.length > 0 && object !== delivery.applier && `It supplies the chart of ${names(direct)}.`,
    indirect.length > 0 &&
      `It also affects ${names(indirect)} through ${direct.length > 0 ? 'a parent' : `the parent ${parent}`}.`,
  ].filter((line) => typeof line === 'string');
}
