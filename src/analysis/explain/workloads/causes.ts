import { formatPath } from '../../../model/manifest/field-path.js';
import { identityOf } from '../../../model/manifest/object-ref.js';
import { causeOfOrigin } from './inputs.js';
import type { TracedWorkload } from './way-back.js';

/** Workloads that share a culprit, an input or an edit, or fail alike since the same revision. Each group is in name order. */
export function groupByCause(workloads: readonly TracedWorkload[]): TracedWorkload[][] {
  let groups: { keys: string[]; members: TracedWorkload[] }[] = [];
  for (const workload of workloads) {
    const keys = causeKeys(workload);
    const joined = groups.filter((group) => group.keys.some((key) => keys.includes(key)));
    groups = [
      ...groups.filter((group) => !joined.includes(group)),
      {
        keys: [...keys, ...joined.flatMap((group) => group.keys)],
        members: [workload, ...joined.flatMap((group) => group.members)],
      },
    ];
  }
  return groups.map(({ members }) => members.toSorted((a, b) => a.name.localeCompare(b.name)));
}

function causeKeys({ name, problem: { reason, culprit }, origin }: TracedWorkload): string[] {
  const shared = culprit ? [`${reason} ${culprit}`] : [];
  switch (origin.kind) {
    case 'edit':
      return [...shared, `edit ${identityOf(origin.edits[0]!.ref)}`];
    case 'revision': {
      const { revision, changes } = origin;
      const cause = causeOfOrigin(origin);
      const what = cause.kind === 'value' ? `value ${formatPath(cause.input.path)}` : reason;
      return [...shared, ...[what, identityOf(changes[0]!.ref)].map((key) => `${revision.revision.number} ${key}`)];
    }
    case 'first':
      return [...shared, `${origin.revision.revision.number} ${reason}`];
    case 'old-pod':
      return [name];
    default:
      return [...shared, reason];
  }
}
