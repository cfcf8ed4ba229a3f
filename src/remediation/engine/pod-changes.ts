import { isWorkload } from '../../analysis/health/workload.js';
import { uniqueBy } from '../../base/collections.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { same } from '../../model/manifest/json.js';
import { identityOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import type { Update, Write } from './plan.js';

const DECIDES_PODS = /^spec\.(template|replicas|paused|updateStrategy|suspend|parallelism|(initC|c)ontainers)\b/;

export function changedPaths({ fields }: Update): Path[] {
  return fields.filter(({ before, after }) => !same(before, after)).map(({ path }) => path);
}

export function isInTemplate(path: Path): boolean {
  return path[0] === 'spec' && path[1] === 'template';
}

/** A CronJob has no pods of its own, and none until its next run. */
export function hasPods(ref: ObjectRef): boolean {
  return isWorkload(ref) && ref.kind !== 'CronJob';
}

/** The workloads whose pods these writes start, replace or stop. */
export function workloadsChangedBy(writes: readonly Write[]): ObjectRef[] {
  const refs = writes.flatMap((write) => {
    if (write.verb === 'delete') return write.replacedBy ?? [];
    if (!('ref' in write) || !hasPods(write.ref)) return [];
    const matters = write.verb !== 'update' || changedPaths(write).some((path) => DECIDES_PODS.test(formatPath(path)));
    return matters ? [write.ref] : [];
  });
  return uniqueBy(refs, identityOf);
}

/** Also true where they delete one of its pods, whose names begin with its own. */
export function changesPodsOf(writes: readonly Write[], workload: ObjectRef): boolean {
  const isOwnPod = ({ kind, namespace, name }: ObjectRef): boolean =>
    kind === 'Pod' && namespace === workload.namespace && name.startsWith(`${workload.name}-`);
  return (
    workloadsChangedBy(writes).some((ref) => identityOf(ref) === identityOf(workload)) ||
    writes.some((write) => write.verb === 'delete' && isOwnPod(write.ref))
  );
}

/** Whether the writes change something else that a failing pod may need, such as a Secret, a Service or its database. */
export function changesSurroundings(writes: readonly Write[], workload: ObjectRef): boolean {
  return writes.some(
    (write) =>
      'ref' in write &&
      identityOf((write.verb === 'delete' && write.replacedBy) || write.ref) !== identityOf(workload) &&
      (write.verb !== 'update' || changedPaths(write).some((path) => path[0] !== 'metadata')),
  );
}
