import { stripVTControlCharacters } from 'node:util';
import { unique } from '../../base/collections.js';
import { listOf } from '../../base/words.js';

/** An object as an error names it. Most errors leave the namespace out. */
export interface NamedObject {
  kind: string;
  name: string;
  /** Empty for the core group; undefined when the error does not say. */
  group?: string;
  namespace?: string;
}

export type HelmError = {
  /** The error's own words, on one line. Not masked. */
  text: string;
  /** The release, if the error names it. */
  release?: string;
} & (
  | {
      /** Force sent a whole object, and the server refused to lose what it had assigned. */
      type: 'replace-failed';
      object: NamedObject;
      fields: string[];
    }
  | {
      /** The manifest asks for a change that the server never allows. */
      type: 'immutable-field';
      object: NamedObject;
      fields: string[];
      forced: boolean;
    }
  | {
      /** One for each manager. Its fields are spelt as `parsePath` reads them. */
      type: 'apply-conflict';
      object: NamedObject | undefined;
      manager: string;
      subresource?: string;
      fields: string[];
    }
  | {
      type: 'not-importable';
      object: NamedObject;
      why: string;
      /** What the object's annotations say, where that differs from the release being deployed. */
      owner: { name?: string; namespace?: string };
    }
  | {
      type: 'no-matches';
      kind: string;
      apiVersion: string;
      name?: string;
      /** `current` is the stored manifest; `new` is what the chart renders now. */
      manifest?: 'current' | 'new';
    }
  | { type: 'operation-in-progress' }
  | { type: 'force-with-server-side' }
  | { type: 'unrecognised'; object?: NamedObject }
);

export type HelmErrorOf<Type extends HelmError['type']> = Extract<HelmError, { type: Type }>;

// These read text that has lost its quotes, since a shell may have eaten them anyway.
const NAME = String.raw`[\w.:@-]*\w`;
const INVALID = new RegExp(String.raw`\b([A-Z]\w*)(?:\.([a-z\d.-]+))? (${NAME}) is invalid: (.*)`);
const APPLIED = new RegExp(String.raw`\bobject ([a-z\d-]*)/(${NAME}) ([a-z\d.-]*)/\w+, Kind=(\w+)`);
const PATCHED = new RegExp(String.raw`\bcannot patch (${NAME}) with kind (\w+)`);
const EXISTS = new RegExp(
  String.raw`\b([A-Z]\w*) (${NAME}) in namespace ([a-z\d-]*) ?exists and cannot be imported into the current release:? ?(.*)`,
);
const COMPLAINT =
  /(?:^|[[,] ?)([a-z]\w*(?:\.\w+|\[[^\]\s]*\])*): (?=Invalid value|Forbidden|Required value|Unsupported value)/g;
const IMMUTABLE =
  /immutable|can ?not be (unset|changed|updated|modified)|may not (be )?change|cannot change|updates to|can not be less than (previous|status)/i;
const CONFLICT =
  /\bconflicts? with (.{1,128}?)(?: with subresource (\w+))?(?: using [\w./-]+)?(?: at [\dTZ:-]+Z)?: (?=[-•.])/g;
const STARTS_AN_ERROR =
  / && |(?=\bError: (?!UPGRADE FAILED: Error))|(?=\blevel=[A-Z]+ msg=)|(?<![:&]) (?=server-side apply failed for object)/;
/** How Helm 3 lists the objects that it could not create. */
const SEVERAL = /\b\d+ errors occurred: \* /;
/** What a CI runner or a wrapper adds after the real error. */
const EXIT_NOTICE = /^Error: (Process completed with exit code|exit status) \d+\.?$/;

/** What the server fills in, and a replacement therefore blanks. */
const ASSIGNED: Record<string, RegExp> = {
  Service: /^spec\.(clusterIPs?(\[\d+\])?|healthCheckNodePort|ipFamily|ipFamilies(\[\d+\])?)$/,
  Job: /^spec\.(selector|template(\.metadata\.labels.*)?)$/,
};

/** Reads a failed revision's description, or an error as it is pasted from Helm, Terraform, a log or a chat. */
export function parseHelmErrors(pasted: string): HelmError[] {
  const text = onOneLine(pasted);
  const release = /\b(?:Upgrade|Release|Rollback|release) ([a-z\d][a-z\d.-]*) failed\b/.exec(unquoted(text))?.[1];
  const pieces = text
    .split(STARTS_AN_ERROR)
    .flatMap((piece) => (SEVERAL.test(piece) ? piece.split(/(?<!occurred:) \* /) : [piece]))
    .map((piece) => piece.trim());
  // What comes before the first `Error:` is other output, and Helm 4's log line repeats the error.
  const first = pieces.findIndex((piece) => piece.startsWith('Error: '));
  const errors = pieces
    .flatMap((piece, index) =>
      (piece && !(index > first && first >= 0 && EXIT_NOTICE.test(piece))
        ? parseOne(withoutPreamble(piece))
        : []
      ).filter(({ type }) => index >= first || type !== 'unrecognised'),
    )
    .map((error) => ({ ...error, release: error.release ?? release }));
  const byMeaning = new Map(
    errors.map((error) => [
      error.type === 'unrecognised' ? error.text : JSON.stringify({ ...error, text: '', why: '' }),
      error,
    ]),
  );
  return [...byMeaning.values()];
}

export function errorsOfType<Type extends HelmError['type']>(
  errors: readonly HelmError[],
  type: Type,
): HelmErrorOf<Type>[] {
  return errors.filter((error): error is HelmErrorOf<Type> => error.type === type);
}

/** The object that an error is about, if it names one. */
export function objectOf(error: HelmError): NamedObject | undefined {
  if (error.type === 'no-matches') return error.name ? { kind: error.kind, name: error.name } : undefined;
  return 'object' in error ? error.object : undefined;
}

export function saysImmutable(complaint: string): boolean {
  return IMMUTABLE.test(complaint);
}

/** For a claim or a StatefulSet the server names the whole spec, although some of it may change. */
export function describeImmutable(fields: readonly string[]): string {
  return listOf(fields.map((field) => (field === 'spec' ? 'a fixed part of spec' : field)));
}

/** Undoes what terminals, logs and chats do to an error. */
export function onOneLine(pasted: string): string {
  return stripVTControlCharacters(pasted)
    .replace(/[“”„]/g, '"')
    .replace(/[‘’]/g, "'")
    .replaceAll('&amp;', '&')
    .replace(/\\+[nt]/g, ' ')
    .replace(/\\+"/g, '"')
    .replace(/^\S*\d\d:\d\d:\d\d\S*/gm, '')
    .replace(/[\u2500-\u257f]|```/g, ' ')
    .replace(/\s+/g, ' ')
    .replace(/ with (?:module\.\S+\.)?helm_release\.\S+, on \S+ line \d+, in resource .{1,400}? \{/g, '');
}

export function unquoted(text: string): string {
  return text.replace(/["'`]/g, '');
}

function withoutPreamble(piece: string): string {
  return piece.replace(/^(?:Error: |[A-Z]+ FAILED: |(?:Upgrade|Release|Rollback) "?[a-z\d.-]+"? failed: )+/, '');
}

function parseOne(text: string): HelmError[] {
  const plain = unquoted(text);
  if (/another operation \(?install\/upgrade\/rollback\)? is in progress/.test(plain))
    return [{ type: 'operation-in-progress', text }];
  if (/cannot use server-side apply and force replace together/.test(plain))
    return [{ type: 'force-with-server-side', text }];
  const object = namedObject(plain);
  for (const parse of [parseImport, parseNoMatches, parseConflicts, parseInvalid]) {
    const errors = parse(text, plain, object);
    if (errors.length > 0) return errors;
  }
  return [{ type: 'unrecognised', text, object }];
}

/** `plain` is an error without its quotes. */
export function namedObject(plain: string): NamedObject | undefined {
  const [applied, invalid, patched] = [APPLIED, INVALID, PATCHED].map((pattern) => pattern.exec(plain));
  if (applied) return { kind: applied[4]!, name: applied[2]!, group: applied[3], namespace: applied[1] || undefined };
  if (invalid) return { kind: invalid[1]!, name: invalid[3]!, group: invalid[2] ?? '' };
  return patched ? { kind: patched[2]!, name: patched[1]! } : undefined;
}

function parseImport(text: string, plain: string): HelmError[] {
  const [, kind, name, namespace, why = ''] = EXISTS.exec(plain) ?? [];
  if (!kind || !name) return [];
  const annotation = (key: string): (string | undefined)[] =>
    new RegExp(`meta.helm.sh/${key}:? must (?:be set to|equal) (${NAME})(?:: current value is (${NAME}))?`).exec(why) ??
    [];
  const [, release, ownerName] = annotation('release-name');
  const owner = { name: ownerName, namespace: annotation('release-namespace')[2] };
  const object = { kind, name, namespace: namespace || undefined };
  return [{ type: 'not-importable', text, release, object, why: /current release:? ?(.*)/.exec(text)![1]!, owner }];
}

function parseNoMatches(text: string, plain: string): HelmError[] {
  const manifest = manifestNamedIn(plain);
  const pattern = /(?:for name: (\S+) namespace: \S* ?from \S*: )?no matches for kind (\w+) in version ([\w./-]*\w)/g;
  return [...plain.matchAll(pattern)].map(([, name, kind, apiVersion]) => {
    return { type: 'no-matches', text, kind: kind!, apiVersion: apiVersion!, name, manifest };
  });
}

function manifestNamedIn(plain: string): HelmErrorOf<'no-matches'>['manifest'] {
  if (/current release manifest/.test(plain)) return 'current';
  return /(new|from) release manifest/.test(plain) ? 'new' : undefined;
}

function parseConflicts(text: string, plain: string, object: NamedObject | undefined): HelmError[] {
  const heads = [...plain.matchAll(CONFLICT)];
  return heads.map((head, index) => {
    const list = plain.slice(head.index + head[0].length, heads[index + 1]?.index);
    const fields = [...list.matchAll(/(?:^| )\.((?:[^\s[]|\[[^\]]*\])+)/g)].map(([, field]) => spellField(field!));
    return { type: 'apply-conflict', text, object, manager: head[1]!, subresource: head[2], fields };
  });
}

/** The server writes a map's key bare, dots and all. */
function spellField(field: string): string {
  return field.replace(
    /^(data|binaryData|.*?\b(?:labels|annotations|matchLabels|nodeSelector|limits|requests))\.(.*[./].*)$/,
    (_, map: string, key: string) => `${map}[${JSON.stringify(key)}]`,
  );
}

function parseInvalid(text: string, plain: string, object: NamedObject | undefined): HelmError[] {
  const details = INVALID.exec(plain)?.[4];
  if (!object || details === undefined) return [];
  const complaints = [...details.matchAll(COMPLAINT)].map((match, index, all) => ({
    field: match[1]!,
    words: details.slice(match.index + match[0].length, all[index + 1]?.index),
  }));
  const immutable = complaints.filter(({ words }) => saysImmutable(words));
  if (immutable.length === 0) return [];
  const fields = unique(immutable.map(({ field }) => field));
  const forced = plain.includes('failed to replace object');
  const blanked = forced ? blankedFields(object.kind, immutable) : [];
  return [
    blanked.length > 0
      ? { type: 'replace-failed', text, object, fields: blanked }
      : { type: 'immutable-field', text, object, fields, forced },
  ];
}

/** Empty unless every complaint is about a value that the server assigned and the replacement left out. */
function blankedFields(kind: string, complaints: readonly { field: string; words: string }[]): string[] {
  const blanked = complaints.map(({ field, words }): string[] => {
    if (kind === 'PersistentVolumeClaim') return blankedInClaim(words);
    const isEmpty = /^Invalid value: (|0|null|\[\]|\S*\(nil\)):/.test(words) || /can ?not be unset/.test(words);
    return ASSIGNED[kind]?.test(field) && isEmpty ? [field] : [];
  });
  // A Job's template differs whenever its generated selector is lost, since it holds the same labels.
  if (kind === 'Job' && blanked.flat().includes('spec.selector')) return ['spec.selector'];
  return blanked.every((fields) => fields.length > 0) ? unique(blanked.flat()) : [];
}

/** A claim's error ends in a diff of Go fields, which older servers leave out. */
function blankedInClaim(words: string): string[] {
  const lines = [...words.matchAll(/(?:^| )[-+•] (\w+): ?([^\s,]*)/g)];
  if (lines.length === 0) return ['spec'];
  const names = unique(lines.map(([, name]) => name!));
  const isBlanked = (name: string): boolean =>
    /^(VolumeName|StorageClassName)$/.test(name) &&
    lines.some(([, other, value]) => other === name && /^(|null|nil)$/.test(value!));
  return names.every(isBlanked) ? names.map((name) => `spec.${name[0]!.toLowerCase()}${name.slice(1)}`) : [];
}
