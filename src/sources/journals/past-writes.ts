import { z } from 'zod';
import { KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import { pathOfFieldKey } from '../../model/field-ownership/contested-fields.js';
import { keysOf, type OwnedFields } from '../../model/field-ownership/ownership-change.js';
import type { Path } from '../../model/manifest/field-path.js';
import { type Json, type JsonObject, textAt } from '../../model/manifest/json.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import { parsedBy } from '../../platform/config/yaml-file.js';
import { type Cluster, secrets } from '../../platform/kube/cluster.js';
import { unpackJournal } from './journal-codec.js';

/** A run, as a finding names it. */
export interface RunName {
  id: string;
  /** Its runbook, or `undo`. */
  runbook: string;
  requester: string;
  finishedAt: string;
}

/** What one run did to one object. Not masked. */
export interface PastWrite {
  run: RunName;
  uid: string;
  /** A new object is one field, with an empty path. A field that only changed its owner has the same on both sides. */
  fields: { path: Path; before?: Json; after?: Json }[];
  /** Who owned those fields until then. */
  formerOwners: OwnedFields[];
}

export const FINISHED = 'owner=kedge,state=finished';

const text = z.string();
const json = z.custom<Json>().optional();
const path = z.array(z.union([text, z.number(), z.record(text, text)]));
const fieldKey = text.check(parsedBy((key) => pathOfFieldKey(keysOf(key), {})));

// Anyone who can write a Secret can write a journal, so nothing in it is taken on trust.
const runPart = z.object({
  run: z.object({
    id: text.regex(/^[a-z\d-]{1,63}$/),
    state: text,
    undoes: text.optional(),
    runbook: z.object({ name: text }),
    requester: z.object({ name: text }),
    finishedAt: z.iso.datetime(),
    result: z.object({ applied: z.boolean().optional() }).optional(),
  }),
  progress: z.object({ createdUids: z.record(text, text) }),
});
const write = z.object({
  verb: text,
  uid: text.optional(),
  fields: z.array(z.object({ path, before: json, after: json })).default([]),
  body: z.record(text, json).optional(),
  claims: z
    .object({
      before: z.array(
        z.object({ entry: z.object({ manager: text, time: text.optional() }), members: z.array(fieldKey) }),
      ),
    })
    .optional(),
});
const planPart = z.object({ plan: z.object({ writes: z.array(write) }) });

/**
 * The writes of the namespace's runs that ended with all of them in effect, the latest first. A run on an object has
 * another target than the object's release, so no label can narrow this. A journal that cannot be opened tells nothing.
 */
export async function readPastWrites(cluster: Cluster, namespace: string): Promise<PastWrite[]> {
  const writes: PastWrite[] = [];
  for (const secret of await cluster.list(secrets, {
    namespace,
    labelSelector: FINISHED,
    pageSize: 100,
  })) {
    await yieldToEventLoop();
    try {
      writes.push(...writesIn(secret));
    } catch (error) {
      if (!(error instanceof KedgeError || error instanceof z.ZodError)) throw error;
    }
  }
  return writes.sort((a, b) => a.run.finishedAt.localeCompare(b.run.finishedAt)).reverse();
}

export async function namespacesWithJournals(cluster: Cluster): Promise<Set<string>> {
  const found = await cluster.list(secrets, { labelSelector: FINISHED, metadataOnly: true });
  return new Set(found.flatMap((secret) => textAt(secret, 'metadata', 'namespace') ?? []));
}

/** The journal's run, if it ended with all its writes in effect. It throws if the journal cannot be opened. */
export function appliedRunIn(secret: JsonObject): { run: RunName; createdUids: Record<string, string> } | undefined {
  const { run: stored, progress } = runPart.parse(unpackJournal(secret, 'run'));
  const { id, state, undoes, runbook, requester, finishedAt, result } = stored;
  if (textAt(secret, 'metadata', 'name') !== `kedge.journal.${id}` || !(state === 'succeeded' || result?.applied))
    return undefined;
  return { run: { id, runbook: undoes ? 'undo' : runbook.name, requester: requester.name, finishedAt }, ...progress };
}

function writesIn(secret: JsonObject): PastWrite[] {
  const { run, createdUids = {} } = appliedRunIn(secret) ?? {};
  if (!run) return [];
  return planPart
    .parse(unpackJournal(secret, 'plan'))
    .plan.writes.flatMap(({ verb, fields, body, claims, ...rest }, index) => {
      const uid = verb === 'update' ? rest.uid : createdUids[index];
      const formerOwners = (claims?.before ?? []) as OwnedFields[];
      return uid
        ? [{ run, uid, fields: body ? [{ path: [], after: withStoredData(body) }] : fields, formerOwners }]
        : [];
    });
}
