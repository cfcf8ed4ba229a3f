import { randomInt } from 'node:crypto';
import type { FORMAT } from '../../base/stored-format.js';
import type { Remedy } from '../finding/finding.js';
import type { WithSourceChange } from '../finding/source-change.js';
import type { Json } from '../manifest/json.js';
import type { Block } from '../view/view.js';

export const RUN_STATES = [
  'planned',
  'awaiting-approval',
  'queued',
  'running',
  'awaiting-manual-step',
  'succeeded',
  'reverted',
  'needs-attention',
  'stale',
  'rejected',
  'expired',
  'cancelled',
] as const;
export type RunState = (typeof RUN_STATES)[number];

export type EntryPoint = 'terminal' | 'slack';

export interface Person {
  /** A Slack user ID, `terminal:NAME`, or `automatic` where no person asked. */
  id: string;
  name: string;
  /** In a terminal, who the API server took them for, if it said. */
  clusterUser?: string;
}

/** A release, or for runbooks that need none, one object. */
export interface TargetName {
  cluster: string;
  /** Where its objects and the run's journal lie. Access goes by this one. */
  namespace: string;
  /** Where Flux keeps the release's records, if that is elsewhere. */
  storageNamespace?: string;
  /** The release's name, or `Kind[.group]/name`. */
  name: string;
}

export type Inputs = Record<string, Json>;

export interface ShownChange {
  /** Set within a new revision: an object, `values` or `chart`. */
  object?: string;
  /** Null when the whole object comes or goes. */
  path: string | null;
  change: 'changed' | 'added' | 'removed' | 'unchanged';
  before?: Json;
  after?: Json;
}

export interface ShownStep {
  verb: 'record' | 'update' | 'create' | 'recreate' | 'delete' | 'status' | 'request' | 'wait';
  title: string;
  /** Of the runbook's step that asked for it. */
  name?: string;
  object: string | null;
  changes: ShownChange[];
  notes: string[];
  restartsPods: boolean;
  irreversible: boolean;
}

export interface SkippedStep {
  name: string;
  /** A clause. */
  reason: string;
}

/** Before a stage's writes, or after them. */
export type InspectionTime = 'before' | 'after';

export interface ShownInspection {
  name?: string;
  inspect: string;
  time: InspectionTime;
  /** It is tested when the step's turn comes. */
  condition?: string;
}

/** What a run that succeeds leaves to do. */
export interface NextStep {
  text: string;
  /** The ways to do it, the best first. */
  remedies: Remedy[];
}

/** A plan as people see it and Redis stores it: masked. */
export interface ShownPlan {
  digest: string;
  /** The newest revision when it was planned. */
  revision: number | null;
  newRevision: number | null;
  steps: ShownStep[];
  checks: string[];
  warnings: string[];
  /** Their texts are among the warnings too, for readers that know only those. Format 1 may lack it. */
  next?: NextStep[];
  /** It writes a cluster-scoped or RBAC object. */
  privileged: boolean;
  skipped?: SkippedStep[];
  inspections?: ShownInspection[];
  /** Set for a later stage that cannot be planned before its turn. `steps` are their names. */
  unplanned?: { steps: string[]; reason: string };
}

export interface ManualStep {
  name: string;
  text: string;
  /** It is tested when the step's turn comes. */
  condition?: string;
  /** Its text holds an expression, and is filled in again then. */
  isComputed?: boolean;
  timeoutMs?: number;
  /** Why it waits, besides its text. */
  problem?: string;
  /** Set once it is done or skipped. */
  outcome?: string;
}

/** The part of a run that one plan and one journal cover. */
export interface Stage {
  /** It comes first. Only the first stage may lack one. */
  manual?: ManualStep;
  plan: ShownPlan;
  /** The stage goes on without a new approval only if its plan, made again, gives this digest. */
  approvedAs?: string;
  /** Its manual step has passed, and its first inspections have been shown. */
  isOpen?: boolean;
  /** Set once all of its plan is in effect. */
  done?: { approvers: Person[] };
}

export interface LogLine {
  at: string;
  text: string;
  /** It tells of no write, and is not from the stage's journal. */
  outsideJournal?: true;
  /** Who did it, if not Kedge. */
  person?: Person;
  /** What an inspection showed. No journal keeps it. */
  view?: Block[];
  /** An inspection could not be made. */
  failed?: true;
}

export interface RunResult {
  message: string;
  /** What is left as it is, and why. */
  details: string[];
  /** To finish by hand. */
  commands: string[];
  /** Set on a run that needs attention only because its pods are not ready. All its writes are in effect. */
  applied?: true;
}

/** What `explain` said of a run's target once the run had succeeded. */
export interface Afterwards {
  at: string;
  summary: string;
  /** What is wrong, not ready or not checked. Empty if there is nothing to look into. */
  details: string[];
}

/** It holds no secret value. Format 1 may lack `lasting`. */
export interface Run extends Partial<WithSourceChange> {
  format: typeof FORMAT;
  id: string;
  state: RunState;
  /** Where it was asked for. */
  door: EntryPoint;
  runbook: { name: string; version: string; digest: string };
  /** The run that this one reverses. */
  undoes?: string;
  target: TargetName;
  inputs: Inputs;
  /** In a run with stages, that of the current one. */
  plan: ShownPlan;
  /** Only a runbook with a manual step has them. */
  stages?: Stage[];
  /** The current one, counted from 1. */
  stage?: number;
  /** Counts the times that it has stopped to ask since its request, so that a late click answers no later question. */
  question?: number;
  /** The end of the present wait. */
  expiresAt?: string;
  /** How long a wait may last. */
  expiresInMs?: number;
  requester: Person;
  approvers: Person[];
  /** Why it was asked for. */
  reason?: string;
  breakGlass?: string;
  createdAt: string;
  finishedAt?: string;
  /** Each write that was made or taken back, and each other step. */
  log: LogLine[];
  result?: RunResult;
  afterwards?: Afterwards;
  /** The run that has reversed this one, and is itself in effect. */
  undoneBy?: string;
  /** The one that puts its fix into the source. Without `person`, Kedge found it on the forge and cannot tell who asked. */
  pullRequest?: { url: string; at: string; person?: Person };
}

const ID_ALPHABET = '23456789abcdefghjkmnpqrstuvwxyz';

export function newRunId(): string {
  return `r${Array.from({ length: 9 }, () => ID_ALPHABET[randomInt(ID_ALPHABET.length)]).join('')}`;
}

const AUTOMATIC = 'automatic';

/** Stands for the requester of a plan that Kedge prepared by itself. `name` says what for. */
export function automaticRequester(name: string): Person {
  return { id: AUTOMATIC, name };
}

export function isAutomatic({ id }: Person): boolean {
  return id === AUTOMATIC;
}

/** The requester's Slack ID, or none if no person asked. */
export function requesterIds({ requester }: Pick<Run, 'requester'>): string[] {
  return isAutomatic(requester) ? [] : [requester.id];
}

export function describePerson({ name, clusterUser }: Person): string {
  return clusterUser && clusterUser !== name ? `${name} (as ${clusterUser})` : name;
}

export function addressOf({ cluster, namespace, storageNamespace = namespace, name }: TargetName): string {
  return `${cluster}/${storageNamespace}/${name}`;
}

export function stepLine(text: string): LogLine {
  return { at: new Date().toISOString(), text, outsideJournal: true };
}

export function titleOf({ undoes, runbook }: Pick<Run, 'undoes' | 'runbook'>): string {
  return undoes ? `undo of ${undoes} (${runbook.name})` : `${runbook.name}@${runbook.version}`;
}

export function isFinished(state: RunState): boolean {
  return !['planned', 'awaiting-approval', 'queued', 'running', 'awaiting-manual-step'].includes(state);
}

/** Whether it has ended with all its writes in effect. */
export function isApplied({ state, result }: Pick<Run, 'state' | 'result'>): boolean {
  return state === 'succeeded' || result?.applied === true;
}

export function resultOf(message: string): RunResult {
  return { message, details: [], commands: [] };
}

/** The run, or the stage of one, that has signed a revision's description or an Event's message. */
export function runNamedIn(text: string): string | undefined {
  return /^Kedge .*?, run ([a-z\d-]+),/.exec(text)?.[1];
}
