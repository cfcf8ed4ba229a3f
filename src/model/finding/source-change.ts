import { listOf } from '../../base/words.js';
import { MASK } from '../credentials/spans.js';
import { isBlank, type JsonObject } from '../manifest/json.js';
import { toYaml } from '../manifest/yaml.js';
import { HIDDEN } from '../masking/free-texts.js';
import { type Block, codeBlock, labelled, paragraph } from '../view/view.js';

/** What to commit, so that the next deploy renders a fix. Masked. */
export interface SourceChange {
  /** To merge into the values that the release is deployed with. Null where no values would do it. */
  values: JsonObject | null;
  /** Keys to take out of the source by hand, since no further values file can. */
  remove?: string[];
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
  const { values, remove, resource, place, notes } = change;
  if (!values) return [labelled(label, notes.join(' '))];
  const yaml = isBlank(values) ? '' : toYaml(resource ?? values).trimEnd();
  const steps = [
    remove && `Remove ${listOf(remove, Infinity)} from ${place}.`,
    yaml && `Put this ${remove ? 'there' : `in ${place}`}.`,
  ];
  const remarks = [
    ...(yaml.includes(MASK) ? [`${MASK} stands for a secret. Supply it as you do your other secrets.`] : []),
    ...(yaml.includes(HIDDEN) ? [`${HIDDEN} stands for text that only a terminal shows.`] : []),
    ...notes,
  ];
  return [
    labelled(label, steps.filter(Boolean).join(' ')),
    ...(yaml ? [codeBlock(yaml)] : []),
    ...remarks.map((text) => paragraph(text)),
  ];
}
