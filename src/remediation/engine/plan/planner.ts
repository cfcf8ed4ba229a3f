import { remember } from '../../../base/collections.js';
import { KedgeError, refusal } from '../../../base/errors.js';
import { type HelmWriter, managerEntry, newManagerEntry } from '../../../model/field-ownership/new-manager.js';
import type { OwnershipChange } from '../../../model/field-ownership/ownership-change.js';
import type { Remedy } from '../../../model/finding/finding.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';
import { type FieldEdit, setField } from '../../../model/manifest/fields.js';
import type { Json, JsonObject } from '../../../model/manifest/json.js';
import { formatObject, identityOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { withStoredData } from '../../../model/manifest/secret-data.js';
import type { Masker } from '../../../model/masking/masker.js';
import { isKept, isSameRelease, releaseOf, withOwnershipMarks } from '../../../model/release/marks.js';
import type { NextStep } from '../../../model/run/run.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import type { Deployer } from '../../../sources/helm/deployer.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { RecordDraft } from '../../../sources/helm/record-draft.js';
import { recordObjectRef } from '../../../sources/helm/record-ref.js';
import { rewriteRecord } from '../../../sources/helm/record-writes.js';
import type { Release } from '../../../sources/helm/release.js';
import { maskerFor, type Revision } from '../../../sources/helm/revision.js';
import type { Check, EngineSettings } from '../check.js';
import { isNamedBy, otherReleaseOf } from '../owners.js';
import type { CheckCall, ControllerRequest, Deletion, PodWait, Recreation, Update, Write } from '../plan.js';
import { type TargetObject, TargetReader } from '../target-reader.js';
import type { RunTarget } from '../target.js';
import { dryRunCreation, dryRunDeletion, dryRunRecreation, dryRunRequest, dryRunUpdate } from './dry-run.js';
import { type PlanContext, readPlanContext } from './plan-context.js';
import { assertFailed, assertIdle, assertRecordIsHelms, assertRepairable } from './release-guards.js';
import { maskTyped, type RunRequest } from './run-request.js';

export interface UpdateOptions {
  /** Where Helm also takes over fields that already hold the recorded value. `[[]]` is the whole object. */
  transfer?: Path[];
  /** The edits depart from the record, as a hotfix does. */
  override?: boolean;
  /** The object's annotations may name another release. */
  adopts?: boolean;
  /** For an undo: the ownership to restore. */
  ownership?: OwnershipChange;
  /** The server would refuse the old values again. */
  oneWay?: true;
}

/** An object's identity, and what the server keeps. */
const RESERVED_FIELD =
  /^(apiVersion|kind|status|metadata(\.(name|namespace|uid|resourceVersion|managedFields|deletionTimestamp)\b.*)?)$|^status\./;

const LOST_WITH: Record<string, string> = {
  PersistentVolumeClaim: 'can destroy its data',
  Service: 'releases its IPs and node ports',
  Namespace: 'deletes everything in it',
  CustomResourceDefinition: 'deletes every object of its kind',
};

/**
 * What an action plans with. Its cluster can persist nothing, every write is dry-run as it is
 * added, and the safety rules hold whatever the runbook says.
 */
export class Planner extends TargetReader {
  readonly writes: Write[] = [];
  readonly warnings: string[] = [];
  readonly nextSteps: NextStep[] = [];
  /** Literal values that were given for masked fields. */
  readonly secretLiterals: Json[];
  /** The fields that this plan and its earlier stages set apart from the record. */
  readonly overrides: { ref: ObjectRef; path: Path }[];
  readonly checks: readonly Check[];
  readonly masker: Masker;
  readonly deployer: Deployer | undefined;
  /** The only time that an action may use: it stays the same when the run is planned again. */
  readonly plannedAt: Date;
  readonly createdAt: string;
  draft: RecordDraft | undefined;
  /** The newest revision, if it failed and this plan works towards it, not towards the deployed one. */
  followed: Revision | undefined;
  private readonly projected: Map<string, JsonObject>;
  /** The writes of the earlier stages that are planned with this one. */
  private readonly earlierWrites: Write[];
  /** A plan reads each object once. */
  private readonly lives = new Map<string, Promise<JsonObject | undefined>>();
  private readonly kept: ObjectRef[] = [];
  /** The first deletion that must keep its place among the steps. */
  private lastStep: Deletion | undefined;

  private constructor(
    target: RunTarget,
    { config, checks }: EngineSettings,
    private readonly context: PlanContext,
    readonly request: RunRequest,
    previous?: Planner,
  ) {
    const cluster: Cluster = target.cluster.with({ readOnly: true });
    super(
      { ...target, cluster },
      config,
      async () =>
        context.synced?.map(({ recorded }) => recorded) ??
        (this.draft ?? this.followed ?? (await this.baseline())).objects(),
    );
    this.checks = checks;
    this.createdAt = request.createdAt ?? new Date().toISOString();
    // Each stage has a time of its own, so that two of them can restart one workload.
    this.plannedAt = new Date(Date.parse(this.createdAt) + ((request.stage ?? 1) - 1) * 1000);
    this.secretLiterals = previous?.secretLiterals ?? [];
    this.overrides = [...(previous?.overrides ?? [])];
    this.projected = new Map(previous?.projected);
    this.earlierWrites = previous ? [...previous.earlierWrites, ...previous.writes] : [];
    ({ masker: this.masker, deployer: this.deployer } = context);
    for (const { ref, live } of context.objects ?? []) if (live) this.lives.set(keyOf(ref), Promise.resolve(live));
  }

  static async open(target: RunTarget, settings: EngineSettings, request: RunRequest): Promise<Planner> {
    const context = await readPlanContext(target);
    const reason = request.reason && { reason: maskTyped(context.masker, request, request.reason) };
    return new Planner(target, settings, context, { ...request, ...reason });
  }

  /** For a later stage. It sees the objects as this plan would leave them. */
  laterStage(stage: number): Planner {
    return new Planner(this.target, this, this.context, { ...this.request, createdAt: this.createdAt, stage }, this);
  }

  get helm(): HelmWriter | undefined {
    return this.context.helm;
  }

  /** The release's objects before the plan. */
  get objects(): LiveObject[] {
    return this.context.objects ?? this.context.synced ?? [];
  }

  warn(text: string): void {
    if (!this.warnings.includes(text)) this.warnings.push(text);
  }

  /** Says what is still to do after the run. The remedies are offered once it has succeeded. No digest covers this. */
  next(text: string, ...remedies: Remedy[]): void {
    this.warn(text);
    if (!this.nextSteps.some((step) => step.text === text)) this.nextSteps.push({ text, remedies });
  }

  /** The revision that the next `helm upgrade` starts from. */
  async baseline(): Promise<Revision> {
    const { release } = this;
    if (!release.baseline) this.assertIdle();
    return this.revision((release.baseline ?? release.newest).number);
  }

  /** A retained revision. Its secrets are masked from here on. */
  async revision(number: number): Promise<Revision> {
    const revision = await this.release.revision(number);
    await maskerFor([revision], this.masker);
    return revision;
  }

  /** From here on, the release's objects are those of its newest revision, which must have failed. */
  async followFailed(): Promise<Revision> {
    assertFailed(this.release);
    return (this.followed = await this.revision(this.release.newest.number));
  }

  /** The new revision, to edit: a copy of the deployed one. */
  async repairRecord(): Promise<RecordDraft> {
    if (this.draft) return this.draft;
    this.assertMayWriteRecord();
    assertRepairable(this.release);
    const baseline = await this.baseline();
    return this.copyRecord(baseline.number, baseline.json());
  }

  /** Makes the new revision a copy of another, as a rollback does. */
  copyRecord(number: number, json: string): RecordDraft {
    this.assertMayWriteRecord();
    if (this.draft)
      throw refusal('This runbook would start the new revision twice.', 'Put the step that copies a revision first.');
    return (this.draft = new RecordDraft(number, json, this.release.namespace));
  }

  /** As the plan's earlier writes leave it. */
  override async read(ref: ObjectRef): Promise<TargetObject> {
    const subject = await super.read(ref);
    this.masker.learnObjects([subject.live]);
    return { ...subject, live: this.projected.get(identityOf(subject.ref)) ?? subject.live };
  }

  /** Only a name that a StatefulSet of the release will give is known to be the release's before the object exists. */
  protected override async missing(subject: TargetObject): Promise<TargetObject> {
    const { ref } = subject;
    for (const each of await this.servers()) {
      const set = each.kind === 'StatefulSet' && each.namespace === ref.namespace && (await this.read(each)).live;
      if (set && isNamedBy(set, ref) && !otherReleaseOf(set, this.target.name)) return { ...subject, owners: [set] };
    }
    throw new KedgeError('not-found', `${this.name(ref)} is not in the cluster, and not in the release's record.`, {
      hint: `It may have been replaced. List them with: kubectl -n ${ref.namespace} get ${ref.kind.toLowerCase()}s`,
    });
  }

  /** As the cluster has it. */
  readUnchanged(ref: ObjectRef): Promise<TargetObject> {
    return super.read(ref);
  }

  protected override readLive(ref: ObjectRef): Promise<JsonObject | undefined> {
    return remember(this.lives, keyOf(ref), () => super.readLive(ref));
  }

  /** Notes that a value was given as it is, so that one for a masked field is never stored or shown. */
  literal({ ref, live }: TargetObject, path: Path, value: Json): void {
    if (this.masker.hides(ref.kind, path, value, live)) this.secretLiterals.push(value);
  }

  /** Changes fields of a live object, which are given as the server stores them. False if nothing would change. */
  async update(subject: TargetObject, edits: readonly FieldEdit[], options: UpdateOptions = {}): Promise<boolean> {
    const { ref, shape, recorded } = subject;
    const current = this.writable(subject, options.adopts);
    const reserved = edits.find(({ path }) => RESERVED_FIELD.test(formatPath(path)));
    if (reserved)
      throw refusal(
        `${formatPath(reserved.path)} is not a field that Kedge writes.`,
        'Name a field of the spec, the data, the labels or the annotations.',
      );
    this.masker.learnObjects([edits.reduce(setField, current)]);

    const intended = recorded && this.target.release && withOwnershipMarks(withStoredData(recorded.body), this.release);
    const body = intended && !options.override ? intended : edits.reduce(setField, intended ?? current);
    // Under a parent chart's manager, its next upgrade would take a pause away.
    const entry =
      this.isReconciler(ref) || this.context.synced
        ? managerEntry('kedge', 'Update', ref)
        : newManagerEntry(this.helm, subject, options.override === true);
    const earlier = [...this.earlierWrites, ...this.writes].filter(
      (write): write is Update => write.verb === 'update' && identityOf(write.ref) === identityOf(ref),
    );
    const ownership = options.ownership ?? { entry, body };
    const planned = await dryRunUpdate(this.cluster, {
      ref,
      shape,
      current,
      stored: await this.readLive(ref),
      earlier,
      edits,
      alsoTransferred: options.transfer ?? [],
      ownership,
    });
    if (!planned) return false;
    this.add({ ...planned.write, ...(options.oneWay && { oneWay: true }) });
    this.projected.set(identityOf(ref), planned.result);
    if (options.override) this.overrides.push(...edits.map(({ path }) => ({ ref, path })));
    return true;
  }

  /** Creates a missing object: the recorded one as Helm would, or else `body` as Kedge's own. */
  async create(subject: TargetObject, body?: JsonObject): Promise<void> {
    const { ref, shape, recorded, live } = subject;
    this.assertIdle();
    if (live) throw refusal(`${this.name(ref)} already exists.`, 'Choose another name, or change the existing object.');
    const whole = body ?? withOwnershipMarks(recorded!.body, this.release);
    this.masker.learnObjects([whole]);
    const newManager = {
      entry: newManagerEntry(this.helm, body ? { ...subject, recorded: undefined } : subject, false),
      body: withStoredData(whole),
    };
    const awaitsNamespace = this.writes.some(
      (write) => write.verb === 'create' && write.ref.kind === 'Namespace' && write.ref.name === ref.namespace,
    );
    const standIn = awaitsNamespace ? { namespace: this.release.namespace } : undefined;
    if (standIn)
      this.warn(`Namespace ${ref.namespace} does not exist yet, so its objects were dry-run in ${standIn.namespace}.`);
    this.add(await dryRunCreation(this.cluster, ref, whole, shape, newManager, standIn));
  }

  /** Creates a Job for what it does, which is never taken back. */
  async start(subject: TargetObject, body: JsonObject): Promise<void> {
    await this.create(subject, body);
    Object.assign(this.writes.at(-1)!, { oneWay: true });
  }

  /** Replaces a release's object with `body`. Helm gets the fields that the record has. */
  async recreate(
    subject: TargetObject,
    body: JsonObject,
    how: Pick<Recreation, 'propagation' | 'timeoutMs'>,
  ): Promise<void> {
    const live = this.writable(subject);
    const newManager = {
      entry: newManagerEntry(this.helm, subject, false),
      body: withOwnershipMarks(withStoredData(subject.recorded!.body), this.release),
    };
    this.masker.learnObjects([body]);
    this.add(await dryRunRecreation(this.cluster, { ...subject, live }, body, newManager, how));
  }

  /** The newest goes last, since it is what tells that Helm has overtaken the run. */
  async deleteRecords(): Promise<void> {
    this.assertMayWriteRecord();
    for (const record of this.release.history)
      this.add(await dryRunDeletion(this.cluster, recordObjectRef(record), { metadata: { uid: record.uid } }));
  }

  /** Deletions run last, and cannot be taken back. */
  async delete(subject: TargetObject): Promise<void> {
    const live = this.writable(subject);
    if (isKept(live) || isKept(subject.recorded?.body)) {
      this.kept.push(subject.ref);
      return this.warn(`${this.name(subject.ref)} stays, because its helm.sh/resource-policy is keep.`);
    }
    const { ref } = subject;
    const content = this.kept.find(({ namespace }) => ref.kind === 'Namespace' && namespace === ref.name);
    if (content) return this.warn(`${this.name(ref)} stays, because it holds ${this.name(content)}.`);
    if (ref.kind === 'Namespace' && ref.name === this.target.name.namespace)
      return this.warn(`${this.name(ref)} stays, because it holds the release's records.`);
    this.add(await dryRunDeletion(this.cluster, ref, live));
    if (LOST_WITH[ref.kind]) this.warn(`Deleting ${this.name(ref)} ${LOST_WITH[ref.kind]}.`);
  }

  /** Deletes a pod, and refuses any later step that the plan's order would move ahead of that. */
  async deleteLast(subject: TargetObject, replacedBy: ObjectRef | undefined): Promise<void> {
    const deletion = await dryRunDeletion(this.cluster, subject.ref, this.writable(subject));
    this.add({ ...deletion, ...(replacedBy && { replacedBy }) });
    this.lastStep ??= deletion;
  }

  /** Changes the newest revision's status in place. It is the one write that a pending revision allows. */
  async setStatus(to: string): Promise<void> {
    const { release } = this;
    assertRecordIsHelms(release, this.deployer!);
    const newest = await this.revision(release.newest.number);
    await rewriteRecord(this.cluster, release.newest, newest.json(), { status: to }, true);
    this.add({ verb: 'status', from: release.newest.status, to });
  }

  /** Asks a controller to act on this object of its own. */
  async ask(live: JsonObject, request: Pick<ControllerRequest, 'edits' | 'busyAt'>): Promise<void> {
    this.add(await dryRunRequest(this.cluster, live, request));
  }

  wait(call: CheckCall, timeoutMs: number, ifNotReady?: 'stop'): void {
    this.add({ verb: 'wait', ...call, timeoutMs, ...(ifNotReady && { ifNotReady }) });
  }

  /** If a write is planned after this, it is made only once the pods are ready. */
  waitForPods(workloads: ObjectRef[], terms: Pick<PodWait, 'timeoutMs' | 'ifNotReady'>): void {
    if (workloads.length > 0) this.add({ verb: 'wait', workloads, ...terms });
  }

  private add(write: Write): void {
    const isClosing = write.verb === 'wait' && write.ifNotReady === 'stop';
    const joinsDeletion = write.verb === 'delete' && this.writes.at(-1)?.verb === 'delete';
    if (this.lastStep && !isClosing && !joinsDeletion)
      throw refusal(
        `This runbook has more to do after it deletes ${this.name(this.lastStep.ref)}, but deletions always come last in a plan.`,
        'Follow delete-pod only with wait-for-pods, without ifNotReady: revert. Put other steps before it, or after a manual step.',
      );
    this.writes.push(write);
  }

  /** An uninstall that this plan has cancelled no longer counts. */
  private assertIdle(): void {
    const isCancelled = this.writes.some((write) => write.verb === 'status' && write.from === 'uninstalling');
    if (this.target.release && !isCancelled) assertIdle(this.target.release);
  }

  private assertMayWriteRecord(): void {
    assertRecordIsHelms(this.release, this.deployer!);
    assertIdle(this.release);
  }

  /** The live object, or an error if it is missing or not this run's to write. */
  writable({ ref, live }: TargetObject, adopts: boolean = false): JsonObject {
    // A controller may be steered whatever Helm is doing, and whichever release declares its resource.
    const release: Release | undefined = this.isReconciler(ref) ? undefined : this.target.release;
    if (release) this.assertIdle();
    if (!live) {
      const hint = release
        ? 'To create it from the record, run reapply without a field.'
        : 'Check its name and namespace.';
      throw new KedgeError('not-found', `${this.name(ref)} is not in the cluster.`, { hint });
    }
    const owner = releaseOf(live);
    if (release && owner && !adopts && !isSameRelease(owner, release)) {
      throw refusal(
        `${formatObject(ref)} says that it belongs to release ${owner.namespace}/${owner.name}.`,
        'Fix it through that release.',
      );
    }
    return live;
  }
}

function keyOf(ref: ObjectRef): string {
  return `${ref.apiVersion} ${identityOf(ref)}`;
}
