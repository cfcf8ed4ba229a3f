import type { Conclusion } from '../../../../model/finding/finding.js';
import { harmfulUpgradeCodes } from '../../harm/damage.js';
import { type Problems, readProblems, withOwnFailures } from '../../harm/failing-pods.js';
import { type DroppedByUpgrade, findHarm, objectsToRead } from '../../harm/find-harm.js';
import { readSurroundings, type Surroundings } from '../../harm/surroundings.js';
import { pastUpgrades, type Upgrade } from '../../harm/upgrade.js';
import { findDroppedFields } from '../../history/dropped-fields.js';
import { perRelease } from '../../observation/diagnosis.js';

export interface HarmObservation {
  /** Those that did harm. */
  upgrades: Upgrade[];
  around: Surroundings;
  problems: Problems;
}

export const harmfulUpgrade = perRelease<HarmObservation>({
  codes: harmfulUpgradeCodes,
  async observe(seen, observer) {
    const all = pastUpgrades(seen);
    const around = await readSurroundings(all.flatMap(objectsToRead), seen.release.namespace, observer);
    const found = all.map((upgrade) => harmOf(upgrade, around));
    const upgrades = all.filter((_, index) => found[index]!.length > 0);
    return { upgrades, around, problems: await readProblems(found.flat(), seen, observer) };
  },
  diagnose(_, { upgrades, around, problems }) {
    const conclusions = upgrades.flatMap((upgrade) =>
      harmOf(upgrade, around).map((each) => withOwnFailures(each, upgrade, problems)),
    );
    // A password that every upgrade draws anew is one finding: the latest, which names the first value.
    return conclusions.filter(
      (each) => conclusions.findLast(({ code, subject }) => code === each.code && subject === each.subject) === each,
    );
  },
});

function harmOf(upgrade: Upgrade, around: Surroundings): Conclusion[] {
  return findHarm(upgrade, around, () =>
    findDroppedFields(upgrade.seen).filter(
      (each): each is typeof each & DroppedByUpgrade =>
        !!each.harm && !each.isLive && each.step.after === upgrade.step!.after,
    ),
  );
}
