import type { JsonObject } from '../manifest/json.js';
import { toYaml } from '../manifest/yaml.js';
import { type Block, codeBlock, labelled, paragraph } from '../view/view.js';

/** What to commit, so that the next deploy renders a fix. Masked. */
export interface SourceChange {
  /** To merge into the values that the release is deployed with. Null where no values would do it. */
  values: JsonObject | null;
  /** `likely`: no stored template shows that these values set the fields. */
  confidence?: 'certain' | 'likely';
  /** The same values within the HelmRelease, the Application or the operator's resource that supplies them. */
  resource?: JsonObject;
  /** Where the values go, after "in". */
  place: string;
  /** What the values leave undone, and what to mind. */
  notes: string[];
}

/** The keys that a finding and a run have for it. */
export interface WithSourceChange {
  lasting: { values: JsonObject } | null;
  sourceChange?: SourceChange;
}

export function lastingKeys(sourceChange: SourceChange | undefined): WithSourceChange {
  const values = sourceChange?.values;
  return { lasting: values ? { values } : null, ...(sourceChange && { sourceChange }) };
}

export function sourceChangeView(change: SourceChange | undefined, label: string = 'To make it last'): Block[] {
  if (!change) return [];
  const { values, resource, place, notes } = change;
  if (!values) return [labelled(label, notes.join(' '))];
  return [
    labelled(label, `Put this in ${place}.`),
    codeBlock(toYaml(resource ?? values).trimEnd()),
    ...notes.map((text) => paragraph(text)),
  ];
}
