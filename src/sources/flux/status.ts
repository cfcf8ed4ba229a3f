import { truncate } from '../../base/words.js';
import { dig, type JsonObject, listAt, textAt, type Value } from '../../model/manifest/json.js';

/** What a Git or OCI source last fetched. */
export interface Artifact {
  /** As Flux wrote it. */
  revision: string;
  /** The branch, tag or full reference. Absent when a commit or digest was asked for. */
  ref?: string;
  /** The commit or the digest, in hex. */
  hash: string;
}

/** Reads `[REF@]ALGORITHM:HASH`, and the `[REF/]HASH` of Flux before 0.41. */
function parseRevision(revision: string): Artifact | undefined {
  const [, ref, hash] =
    /^(?:(.+)@)?sha\d+:([\da-f]+)$/.exec(revision) ?? /^(?:(.+)\/)?([\da-f]{7,})$/.exec(revision) ?? [];
  return hash ? { revision, ref: ref === 'HEAD' ? undefined : ref, hash } : undefined;
}

export function artifactOf(source: JsonObject): Artifact | undefined {
  return parseRevision(textAt(source, 'status', 'artifact', 'revision') ?? '');
}

/** Its message is not masked. */
export interface FluxCondition {
  reason: string;
  message: string;
}

export function fluxCondition(object: Value, type: string, status: 'True' | 'False'): FluxCondition | undefined {
  const found = listAt(object, 'status', 'conditions').find((condition) => textAt(condition, 'type') === type);
  if (textAt(found, 'status') !== status) return undefined;
  const reason = textAt(found, 'reason') ?? 'not ready';
  return { reason, message: textAt(found, 'message') ?? reason };
}

/** Why a HelmRelease is not Ready. While Flux tries again, Ready is unknown, and the last attempt still counts. */
export function notReadyOf(helmRelease: Value): FluxCondition | undefined {
  const isRetrying = !fluxCondition(helmRelease, 'Ready', 'True');
  return (
    fluxCondition(helmRelease, 'Ready', 'False') ??
    (isRetrying ? fluxCondition(helmRelease, 'Released', 'False') : undefined)
  );
}

/** The message of a Ready condition that is false. */
export function failureOf(object: JsonObject): string | undefined {
  const failed = fluxCondition(object, 'Ready', 'False');
  return failed && truncate(failed.message, 300);
}

export function isSuspended(object: JsonObject): boolean {
  return dig(object, 'spec', 'suspend') === true;
}

/** Whether the controller has seen an earlier spec, but not this one. */
export function isBehind(object: JsonObject): boolean {
  const observed = Number(dig(object, 'status', 'observedGeneration'));
  return observed > 0 && observed < Number(dig(object, 'metadata', 'generation'));
}
