import type { Remedy } from '../../../model/finding/finding.js';
import type { Path } from '../../../model/manifest/field-path.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import type { Masker } from '../../../model/masking/masker.js';
import type { ReleaseName } from '../../../model/release/marks.js';
import type { NamedObject } from '../../../sources/helm/helm-error.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import type { Revision } from '../../../sources/helm/revision.js';
import type { Lookup } from './lookup.js';

export const refusalCodes = {
  'immutable-field': 'A deploy failed on a field that the server never lets change.',
  'field-clash': "A deploy failed because a field that only the live object has is invalid beside the chart's.",
  'webhook-unavailable': 'A deploy failed because the API server could not call an admission or conversion webhook.',
  'crd-outdated': "The cluster's CRD lacks what the chart uses, so the deploy failed or the server dropped the field.",
  'object-rejected':
    'The server refused a write for another reason, such as a quota, a policy, a missing right or an invalid value.',
};

export type RefusalCode = keyof typeof refusalCodes;

/** The object whose write was refused. */
export interface RefusedObject extends Pick<LiveObject, 'ref' | 'shape' | 'live'> {
  name: string;
  /** Then it is not known to be missing. */
  isUnread?: boolean;
  /** What Helm sent. Unknown if no revision recorded it. */
  wanted: JsonObject | undefined;
  /** Its body in the revision that Helm upgraded from. */
  earlier: JsonObject | undefined;
  template: string | undefined;
}

/** What is known of the deploy that was refused. A pasted error may come with no more than a cluster to look in. */
export interface RefusedWrite {
  namespace: string | undefined;
  release?: ReleaseName;
  target?: RefusedObject;

  /** What to call the manifest, such as "revision 2". */
  source: string;
  /** The revision that recorded the deploy, and the one that it started from. */
  revision?: Revision;
  previous?: Revision;
  deployedAt: number;
  /** That revision is the newest and is Helm's own, so a runbook can take its content. */
  isRepairable?: boolean;
  /** Flux, Argo CD or an operator made the deploy. */
  byController?: boolean;
  masker: Masker;
  lookup: Lookup;
}

export interface RefusalMeaning {
  code: RefusalCode;
  /** Completes "The deploy failed because …". */
  problem: string;
  cause: string;
  advice: string;
}

/** What stands, or stood, in the way of a write. */
export interface Obstacle extends RefusalMeaning {
  /** The refused object, or else what refuses all of them, such as a webhook. */
  subject: string;
  evidence: string[];
  remedies: Remedy[];
  /** The live object's fields that are in the way, and those that they displaced. */
  paths?: readonly Path[];
  /** Undefined when reading cannot tell. */
  stands: boolean | undefined;
}

/** What the cluster adds to a refusal's meaning, or corrects in it. */
export type Trace = Partial<Obstacle>;

export interface RefusalReading extends RefusalMeaning {
  trace(write: RefusedWrite): Trace | Promise<Trace>;
}

/** One refusal, as far as its text shows. */
export interface Refusal extends RefusalReading {
  object: NamedObject | undefined;
}

export interface RefusalText {
  /** On one line. Not masked. */
  text: string;
  /** The same without quotes, since a shell may have eaten them anyway. */
  plain: string;
  object: NamedObject | undefined;
  /** Masks and bounds a part of it that is to be shown. */
  quote(words: string): string;
}

/** Recognises one family of refusals. */
export type RefusalRule = (error: RefusalText) => RefusalReading | undefined;

/** A rule for the refusals whose text, without quotes, matches `pattern`. `read` gets its groups. */
export function whenText(
  pattern: RegExp,
  read: (groups: string[], error: RefusalText) => RefusalReading | undefined,
): RefusalRule {
  return (error) => {
    const match = pattern.exec(error.plain);
    return match ? read(match.slice(1), error) : undefined;
  };
}

/** Where the refused object is, or would be. */
export function namespaceOfWrite({ target, namespace }: RefusedWrite, object?: NamedObject): string | undefined {
  return target?.ref.namespace ?? object?.namespace ?? namespace;
}
