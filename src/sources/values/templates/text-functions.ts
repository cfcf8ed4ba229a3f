import { createRequire } from 'node:module';
import { basename, dirname } from 'node:path/posix';
import type * as Re2 from 're2js';
import semver from 'semver';
import { sha256 } from '../../../base/hash.js';
import { canonicalJson, isObject, type Value } from '../../../model/manifest/json.js';
import type { Budget } from './budget.js';
import { asNumber, asText, printed, type TemplateFunction, UNKNOWN } from './go-values.js';
import { readGoYaml, writeGoYaml } from './go-yaml.js';

const LONGEST_PATTERN = 1000;

/** Sprig's and Helm's functions that take or give texts. */
export function textFunctions(budget: Budget): Record<string, TemplateFunction> {
  const replace = (old: string, fresh: string, text: string): string => {
    const parts = text.split(old);
    budget.spendOnText(parts.length * fresh.length);
    return parts.join(fresh);
  };
  const repeat = (times: Value, text: string): string => {
    budget.spendOnText(asNumber(times) * text.length);
    return text.repeat(asNumber(times));
  };
  const indent = (width: Value, text: Value): string =>
    repeat(width, ' ') + replace('\n', `\n${repeat(width, ' ')}`, asText(text));
  // Go's own syntax, and no backtracking.
  const pattern = (source: string, text: string): Re2.RE2JS => {
    const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof Re2;
    if (source.length > LONGEST_PATTERN) throw new RangeError('too long a pattern');
    const compiled = RE2JS.compile(source);
    budget.spendOnText(compiled.programSize() * (text.length + 100));
    return compiled;
  };
  const replaceMatches = (source: string, text: string, fresh: (match: Re2.Matcher) => string): string => {
    const match = pattern(source, text).matcher(text);
    let [result, end] = ['', 0];
    for (; match.find(); end = match.end()) {
      result += text.slice(end, match.start()) + fresh(match);
      budget.spendOnText(result.length);
    }
    return result + text.slice(end);
  };

  return {
    print: (...args) =>
      args.map((arg, at) => (at > 0 && ![arg, args[at - 1]].some(isText) ? ' ' : '') + printed(arg)).join(''),
    printf: (format, ...args) => printf(asText(format), args),
    toString: printed,
    quote: (...args) => given(args).map(quote).join(' '),
    squote: (...args) =>
      given(args)
        .map((arg) => `'${printed(arg)}'`)
        .join(' '),
    cat: (...args) => given(args).map(printed).join(' '),
    indent,
    nindent: (width, text) => `\n${indent(width, text)}`,
    repeat: (times, text) => repeat(times, asText(text)),
    trunc: (length, text) =>
      asNumber(length) < 0 ? asText(text).slice(asNumber(length)) : asText(text).slice(0, asNumber(length)),
    substr: (start, end, text) => asText(text).slice(asNumber(start), asNumber(end) < 0 ? undefined : asNumber(end)),
    join: (separator, list) => {
      const items = given(Array.isArray(list) ? list : [list]);
      budget.spendOnText(items.length * asText(separator).length);
      return items.map(printed).join(asText(separator));
    },
    toYaml: (value) => writeGoYaml(value),
    toJson: (value) =>
      canonicalJson(value ?? null).replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`),
    toRawJson: (value) => canonicalJson(value ?? null),
    toPrettyJson: (value) => JSON.stringify(JSON.parse(canonicalJson(value ?? null)), null, 2),
    ...onTexts({
      trim: (text) => text.trim(),
      trimAll,
      trimPrefix: (prefix, text) => (text.startsWith(prefix) ? text.slice(prefix.length) : text),
      trimSuffix: (suffix, text) => (text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text),
      upper: (text) => text.toUpperCase(),
      lower: (text) => text.toLowerCase(),
      title: (text) => text.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()),
      nospace: (text) => text.replace(/\s/g, ''),
      kebabcase: (text) => text.replace(/(?<=[a-z\d])(?=[A-Z])|[_ ]/g, '-').toLowerCase(),
      snakecase: (text) => text.replace(/(?<=[a-z\d])(?=[A-Z])|[- ]/g, '_').toLowerCase(),
      base: (path) => basename(path),
      dir: dirname,
      replace,
      contains: (part, text) => text.includes(part),
      hasPrefix: (prefix, text) => text.startsWith(prefix),
      hasSuffix: (suffix, text) => text.endsWith(suffix),
      splitList: (separator, text) => text.split(separator),
      split: (separator, text) => Object.fromEntries(text.split(separator).map((part, at) => [`_${at}`, part])),
      b64enc: ifKnown((text) => Buffer.from(text).toString('base64')),
      b64dec: ifKnown((text) => Buffer.from(text, 'base64').toString()),
      sha256sum: ifKnown(sha256),
      fromYaml: readMap,
      fromJson: readMap,
      fromYamlArray: readList,
      fromJsonArray: readList,
      regexMatch: (source, text) => pattern(source, text).matcher(text).find(),
      regexFind: (source, text) => {
        const match = pattern(source, text).matcher(text);
        return match.find() ? match.group() : '';
      },
      regexReplaceAllLiteral: (source, text, fresh) => replaceMatches(source, text, () => fresh),
      regexReplaceAll: (source, text, fresh) =>
        replaceMatches(source, text, (match) =>
          fresh.replace(/\$\{?(\d)\}?/g, (_, group: string) => {
            budget.spendOnText(text.length);
            return match.group(Number(group)) ?? '';
          }),
        ),
      semverCompare: (range, text) => {
        const version = semver.coerce(text);
        return version ? semver.satisfies(version, range.replaceAll(',', ' ').replace(/-0\b/g, '')) : UNKNOWN;
      },
    }),
  };
}

/** Go refuses any other type of argument, which is how a value of the wrong type is found out. */
function onTexts(functions: Record<string, (...texts: string[]) => Value>): Record<string, TemplateFunction> {
  return Object.fromEntries(
    Object.entries(functions).map(([name, run]) => [name, (...args: Value[]) => run(...args.map(asText))]),
  );
}

function ifKnown(encode: (text: string) => string): (text: string) => string {
  return (text) => (text.includes(UNKNOWN) ? UNKNOWN : encode(text));
}

function isText(value: Value): boolean {
  return typeof value === 'string';
}

function given(args: readonly Value[]): Value[] {
  return args.filter((arg) => arg !== undefined && arg !== null);
}

function quote(value: Value): string {
  return JSON.stringify(printed(value));
}

function printf(format: string, args: readonly Value[]): string {
  let next = 0;
  return format.replace(/%([-+# \d.]{0,8})([a-zA-Z%])/g, (_, flags: string, verb: string) => {
    if (verb === '%') return '%';
    const value = args[next++];
    const fits = verb === 'v' || { s: isText(value), q: isText(value), d: typeof value !== 'object', t: true }[verb];
    if (flags || !fits) return UNKNOWN;
    return verb === 'q' ? quote(value) : printed(value);
  });
}

function trimAll(characters: string, text: string): string {
  const cut = new Set(characters);
  const letters = [...text];
  const isKept = (letter: string): boolean => !cut.has(letter);
  return letters.slice(letters.findIndex(isKept), letters.findLastIndex(isKept) + 1).join('');
}

function readMap(text: string): Value {
  const value = readGoYaml(text);
  return isObject(value) ? value : value === null ? {} : { Error: UNKNOWN };
}

function readList(text: string): Value {
  const value = readGoYaml(text);
  return Array.isArray(value) ? value : value === null ? [] : [UNKNOWN];
}
