import { unique } from '../../base/collections.js';
import { describeError, KedgeError } from '../../base/errors.js';
import { listOf, truncate } from '../../base/words.js';
import { explainCommand } from '../../model/finding/finding.js';
import { Masker } from '../../model/masking/masker.js';
import { heading, list, paragraph, suggestions, type Block } from '../../model/view/view.js';
import type { HeardAlert } from './topics.js';

/** Why these alerts come without a cause. */
export function noReleaseView(heard: readonly HeardAlert[]): Block[] {
  const problems = heard.flatMap(({ release }) => (release instanceof KedgeError ? [release] : []));
  const hasLooked = problems.every(({ code }) => code === 'not-found' || code === 'ambiguous');
  const masker = new Masker();
  const reasons = unique(problems.map(describeError))
    .slice(0, 4)
    .map((reason) => truncate(masker.typed(reason), 300));
  const runbooks = unique(heard.flatMap(({ deliveries: [{ route }] }) => route.runbook ?? []));
  const [first] = heard.map(({ deliveries }) => deliveries[0]);
  const [namespace, another] = unique(heard.map(({ deliveries: [{ subject }] }) => subject.namespace ?? null));
  const mayLook = first && namespace && another === undefined && !problems.some(({ code }) => code === 'forbidden');
  return [
    heading(
      hasLooked
        ? 'Kedge found no release for this, so it checked nothing'
        : 'Kedge could not look for the release, so it checked nothing',
      'warning',
    ),
    reasons.length > 1 ? list(reasons) : paragraph(reasons[0] ?? ''),
    ...(runbooks.length > 0 ? [paragraph(`Without a release, it prepared no plan of ${listOf(runbooks)}.`)] : []),
    ...(mayLook
      ? [
          suggestions({
            ...explainCommand({ cluster: first.route.cluster, namespace, release: null }),
            label: 'Explain the namespace',
          }),
        ]
      : []),
  ];
}
