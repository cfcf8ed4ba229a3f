import { count } from '../../base/words.js';
import { type Finding, withoutConsequences } from '../../model/finding/finding.js';
import { findingView } from '../../model/finding/findings-view.js';
import { type Block, heading, note, paragraph } from '../../model/view/view.js';
import type { Scope, Unchecked } from '../../sources/releases/scope.js';
import { describeNoReleases, uncheckedView } from '../../sources/releases/scope-view.js';

export function explainView(
  findings: readonly Finding[],
  unchecked: readonly Unchecked[],
  scopes: readonly Scope[],
  notes: readonly string[] = [],
): Block[] {
  return [
    ...withoutConsequences(findings).flatMap(findingView),
    ...(findings.length === 0 ? [nothingFound(scopes, unchecked.length > 0)] : []),
    ...uncheckedView(unchecked),
    ...notes.map((text) => note(text)),
  ];
}

function nothingFound(scopes: readonly Scope[], incomplete: boolean): Block {
  const releases = scopes.flatMap((scope) => scope.releases);
  if (incomplete) return paragraph('No findings in what could be read.');
  if (releases.length === 0) return paragraph(describeNoReleases(scopes));
  return heading(
    `No findings for ${releases.length === 1 ? releases[0]!.address : count(releases.length, 'release')}`,
    'good',
  );
}
