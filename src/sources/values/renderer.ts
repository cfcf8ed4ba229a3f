import { remember } from '../../base/collections.js';
import { capitalise } from '../../base/words.js';
import { splitDocuments } from '../../model/manifest/documents.js';
import { isObject, type JsonObject, listAt, objectAt, type Value } from '../../model/manifest/json.js';
import type { Revision } from '../helm/revision.js';
import { coalesce } from './supplied.js';
import { Budget } from './templates/budget.js';
import { type Definition, TemplateRun } from './templates/execute.js';
import { deepCopy, UNKNOWN } from './templates/go-values.js';
import { readGoYaml } from './templates/go-yaml.js';
import { type ParsedTemplate, parseGoTemplate } from './templates/parse.js';
import { type Read, ReadLog } from './templates/reads.js';
import { STAND_INS } from './templates/stand-ins.js';

/** What Kedge's own run of one stored template gives. It counts only where it agrees with the record. */
export interface Output {
  text: string;
  /** Undefined if the text is not YAML. */
  bodies(): JsonObject[] | undefined;
  /** Empty unless they were asked for. */
  reads: Read[];
  hasGuessed: boolean;
  hasLookedUp: boolean;
}

/** A record does not say what the cluster offered. This is a recent one, with any operator that a chart asks about. */
const CAPABILITIES = {
  KubeVersion: { Version: 'v1.34.0', GitVersion: 'v1.34.0', Major: '1', Minor: '34' },
  HelmVersion: { Version: 'v3.19.0' },
  APIVersions: { Has: (api: Value) => !/openshift|^(\w+|[\w.]+\.k8s\.io)\/v\d(alpha|beta)/.test(String(api)) },
};

/** About one for each token in all the templates of a chart. */
const PARSING_STEPS = 500_000;
const YAML_STEPS_PER_CHARACTER = 0.1;

/** The templates of one stored chart, each parsed when it is first needed. */
class StoredTemplates {
  private readonly parsed = new Map<string, ParsedTemplate | undefined>();
  private readonly budget = new Budget(PARSING_STEPS);
  private named: Map<string, Definition> | undefined;

  constructor(private readonly files: ReadonlyMap<string, string>) {}

  text(file: string): string {
    return Buffer.from(this.files.get(file) ?? '', 'base64').toString();
  }

  get names(): string[] {
    return [...this.files.keys()].filter((name) => name.startsWith('templates/'));
  }

  /** By the name that `define` gave it, or by its file as a `# Source:` comment spells it. */
  definitionOf = (name: string): Definition | undefined => {
    this.named ??= new Map([
      ...definitionsIn(parseGoTemplate(STAND_INS, new Budget(PARSING_STEPS)), true),
      ...this.names.flatMap((file) =>
        /\{\{-?\s*define\s/.test(this.text(file)) ? definitionsIn(this.parse(file), false) : [],
      ),
    ]);
    const body = this.parse(fileOf(name))?.body;
    return this.named.get(name) ?? (body && { body, isStandIn: false });
  };

  parse(file: string): ParsedTemplate | undefined {
    if (!this.files.has(file)) return undefined;
    return remember(this.parsed, file, () => this.budget.attempt(() => parseGoTemplate(this.text(file), this.budget)));
  }
}

const storedTemplates = new WeakMap<JsonObject, StoredTemplates>();

/** Renders the stored templates of a revision with other values, until its budget is spent. */
export class Renderer {
  private readonly stored: StoredTemplates;

  constructor(
    private readonly revision: Revision,
    readonly budget: Budget,
  ) {
    this.stored = remember(
      storedTemplates,
      revision.storedChart,
      () => new StoredTemplates(revision.chartContent().files),
    );
  }

  /** Those that Helm renders, as a `# Source:` comment spells them. */
  get templates(): string[] {
    return this.stored.names
      .filter((name) => !name.includes('/_'))
      .map((name) => `${this.revision.chart.name}/${name}`);
  }

  /** With every helper, whether it uses it or not. */
  sourceOf(template: string): string {
    const helpers = this.stored.names.filter((name) => name.includes('/_'));
    return [fileOf(template), ...helpers].map((file) => this.stored.text(file)).join('\n');
  }

  /** Undefined if the record does not hold the template, or it fails. */
  render(template: string, supplied: JsonObject, { logsReads = false } = {}): Output | undefined {
    if (!this.stored.parse(fileOf(template))) return undefined;
    return this.budget.attempt(() => {
      // Templates change their values in place.
      const values = deepCopy(coalesce(this.revision.chartContent().defaults, supplied), this.budget) as JsonObject;
      const log = logsReads ? new ReadLog(values) : undefined;
      const run = new TemplateRun(this.stored.definitionOf, this.budget, log);
      const text = run.render(template, this.context(template, values));
      const { hasGuessed, hasLookedUp } = run;
      let parsed: { bodies: JsonObject[] | undefined } | undefined;
      const bodies = (): JsonObject[] | undefined =>
        (parsed ??= { bodies: this.budget.attempt(() => this.read(text)) }).bodies;
      return { text, bodies, reads: log?.reads ?? [], hasGuessed, hasLookedUp };
    });
  }

  private read(text: string): JsonObject[] | undefined {
    this.budget.spend(text.length * YAML_STEPS_PER_CHARACTER);
    // Helm trims each document, which decides whether a last block of text ends in a line break.
    const documents = splitDocuments(text).map((document) => readGoYaml(document.text.trimEnd()));
    if (documents.includes(undefined)) return undefined;
    return documents
      .filter(isObject)
      .flatMap((body) => (body.kind === 'List' ? listAt(body, 'items').filter(isObject) : [body]));
  }

  private context(template: string, values: JsonObject): Value {
    const { ref, number, claimedNamespace, storedChart, chart } = this.revision;
    const metadata = Object.entries(objectAt(storedChart, 'metadata'));
    const context = {
      Values: values,
      Release: {
        Name: ref.release,
        Namespace: claimedNamespace ?? ref.namespace,
        Service: 'Helm',
        Revision: number,
        IsInstall: number === 1,
        IsUpgrade: number > 1,
      },
      Chart: {
        AppVersion: '',
        ...Object.fromEntries(metadata.map(([key, value]) => [capitalise(key), deepCopy(value, this.budget)])),
      },
      Template: { Name: template, BasePath: `${chart.name}/templates` },
      Capabilities: deepCopy(CAPABILITIES as unknown as Value, this.budget),
      Files: { Get: (name: Value) => this.stored.text(String(name)), Glob: () => UNKNOWN, Lines: () => UNKNOWN },
      Subcharts: UNKNOWN,
    };
    return context as unknown as Value;
  }
}

function fileOf(template: string): string {
  return template.slice(template.indexOf('/') + 1);
}

function definitionsIn(template: ParsedTemplate | undefined, isStandIn: boolean): [string, Definition][] {
  return [...(template?.defines ?? [])].map(([name, body]) => [name, { body, isStandIn }]);
}
