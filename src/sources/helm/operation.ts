import type { Revision } from './revision.js';

export type Operation = 'install' | 'upgrade' | 'rollback';

/** What Helm was doing when it wrote a revision that is now pending or failed. */
export function operationOf({ status, description, number, deployedAt, firstDeployedAt }: Revision): Operation {
  const pending = /(?:^|; was )pending-(install|upgrade|rollback)$/;
  const stated = (pending.exec(status) ?? pending.exec(description))?.[1];
  if (stated) return stated as Operation;
  if (description.startsWith('Rollback ')) return 'rollback';
  if (number === 1) return 'install';
  if (!description.startsWith('Release ')) return 'upgrade';
  // A rollback that times out is worded as an install is.
  return (firstDeployedAt ?? deployedAt) === deployedAt ? 'install' : 'rollback';
}

/** Helm's or Kedge's. */
export function isRollback(revision: Revision): boolean {
  return operationOf(revision) === 'rollback' || revision.runbook === 'rollback';
}

/** Whether someone chose to go back. */
export function isRollbackOrUndo(revision: Revision): boolean {
  return isRollback(revision) || revision.runbook === 'undo';
}
