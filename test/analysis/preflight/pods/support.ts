import { nextPodsOf } from '../../../../src/analysis/preflight/workloads.js';
import { refOf } from '../../../../src/model/manifest/object-ref.js';

/** The dry run of a write that the server takes as it is. */
function dryRunOf(sent, live = undefined, hook = undefined) {
  const ref = { ...refOf(sent), namespace: 'shop' };
  return {
    target: { name: `${ref.kind}/${ref.name}`, ref, sent, live, hook, recorded: { body: sent } },
    result: sent,
    warnings: [],
  };
}

export const podsOf = (...args) => nextPodsOf([dryRunOf(...args)])[0];
export const templateOf = (workload) => workload.spec.template;
