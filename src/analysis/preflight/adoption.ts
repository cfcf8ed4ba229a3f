import type { Conclusion } from '../../model/finding/finding.js';
import { lackingMarks } from '../../model/release/marks.js';
import { judgeAdoption } from '../../sources/helm/adoption.js';
import { describeUnadopted, isNewTo } from '../explain/diagnoses/not-adoptable.js';
import type { Deploy, DeployedObject } from './deploy.js';

/** The objects that are new to the release, and exist without its marks. */
export function foreignTargets({ targets, seen, release, takesOwnership }: Deploy): DeployedObject[] {
  if (takesOwnership) return [];
  const isNew = isNewTo(seen?.objects.map(({ recorded }) => recorded) ?? [], release.namespace);
  return targets.filter(({ live, recorded }) => live && isNew(recorded) && lackingMarks(live, release).length > 0);
}

export function findUnadopted(deploy: Deploy): Promise<Conclusion[]> {
  const { cluster, release, repairable } = deploy;
  return Promise.all(
    foreignTargets(deploy).map(async ({ ref, live, name }) => {
      const object = { ref, live: live! };
      const verdict = await judgeAdoption(cluster, object, release, false);
      return describeUnadopted({ ...object, verdict }, name, release, repairable);
    }),
  );
}
