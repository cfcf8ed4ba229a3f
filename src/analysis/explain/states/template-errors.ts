import { truncate } from '../../../base/words.js';
import type { Revision } from '../../../sources/helm/revision.js';
import { type Meaning, type ErrorReading, stoppedBy } from './meaning.js';
import { describeStoredValue, describeSupplied, hadValue, suppliedAmong } from './stored-values.js';

const MESSAGE_LENGTH = 300;

const SEE_IT = 'To see it without deploying, run helm template --debug with the same values.';
const NOT_REUSE =
  'If the deploy uses --reuse-values, use --reset-then-reuse-values instead (Helm 3.14 or later), or pass the output of helm get values with -f. In Terraform, turn reuse_values off.';

const template = (where: string, cause: string, advice: string): Meaning =>
  stoppedBy('template-error', `${where} did not render`, cause, advice);

/** Helm's errors about templates and values. `stored` is the revision that an upgrade starts from. The first match wins. */
export function templateErrors(stored: Revision | undefined): ErrorReading[] {
  return [
    [/nil pointer evaluating \S+(?: \{\})?\.(\w+)/, (match) => nilPointer(match, stored)],
    [/(?:cant|can not) evaluate field (\w+) in type/, (match) => notAMap(match, stored)],
    [
      /PASSWORDS ERROR|must provide your current passwords?/,
      ({ input }) =>
        template(
          placeOf(input),
          'The chart would generate new passwords, which the stored data would not accept, so it asks for the current ones.',
          "Pass the current passwords from the release's Secret, or point the chart at that Secret. Do not make up new ones.",
        ),
    ],
    [/execution error at \(\S+\): (.*)/, (match) => refusedByChart(match, stored)],
    [
      /no template (\S+) associated with/,
      ({ 1: name, input }) =>
        template(
          placeOf(input),
          `It includes the named template ${name}, which no file defines.`,
          'If a library chart defines it, run helm dependency update and check its version. Otherwise correct the name.',
        ),
    ],
    [
      /parse error (?:at|in) \(?(\S+?)\)?: (.*)/,
      ([, where, problem]) =>
        template(
          where!,
          `It is not a valid Go template: ${truncate(problem!, MESSAGE_LENGTH)}.`,
          problem!.includes('not defined')
            ? 'Correct the name. If the chart is not yours, it may need a newer Helm. Braces meant for another tool must be escaped.'
            : 'Look for an if, range or with that has no end, or an unclosed brace. Check with helm lint.',
        ),
    ],
    [
      /YAML parse error on (\S+?): (.*)/,
      ([, file, problem]) =>
        stoppedBy(
          'template-error',
          `${file} rendered, but not to valid YAML`,
          `Most often a value needs quotes, or a block is indented wrongly. The parser says: ${truncate(problem!.replace(/^.*yaml: /, ''), MESSAGE_LENGTH)}.`,
          `The line number refers to the rendered text, not to the template. ${SEE_IT} Look for a missing quote, toYaml or nindent.`,
        ),
    ],
    [
      /error validating data: \[?(?:apiVersion|kind) not set/,
      () =>
        stoppedBy(
          'template-error',
          'a rendered document is not a Kubernetes object',
          'It has no apiVersion or kind. Often a "-}}" has joined that line to the one before, or a file that is no manifest lies in templates/.',
          SEE_IT,
        ),
    ],
    [/executing \S+ at <(.*?)>: (?!.*executing \S+ at <)(.*)/, (match) => wrongType(match)],
    [/values dont meet the specifications of the schema.*?chart\(s\): (.*)/, ([, all]) => schemaMisfit(all!, stored)],
    [
      /failed parsing (--set\S*) data/,
      ([, flag]) =>
        stoppedBy(
          'values-error',
          `it could not read a ${flag} argument`,
          'A comma starts a new key there, and a dot a nested one. An empty variable also leaves a key without its value.',
          'Escape commas and dots with a backslash, or put the value in a file and pass it with -f.',
        ),
    ],
    [
      /(?:failed to parse|cannot load) (\S+?): .*(?:yaml|JSON)/i,
      ([, file]) =>
        stoppedBy(
          'values-error',
          `${file} is not valid YAML, or not a map`,
          'Look for a tab, a wrong indent, or a value with a colon and no quotes.',
          'Correct the file. If the pipeline fills it in, look at the result.',
        ),
    ],
    [
      /^open (\S+): no such file or directory/,
      ([, file]) =>
        stoppedBy(
          'values-error',
          `the file ${file} does not exist`,
          'The path is wrong, or relative to another working directory.',
          'Correct the path. Do not just drop a values file: the deploy would then lose its values.',
        ),
    ],
  ];
}

/** The innermost template, which is the last that the error names with a line. */
function placeOf(text: string): string {
  return [...text.matchAll(/[\w./-]+\/templates\/[\w./-]+:\d+/g)].at(-1)?.[0] ?? 'a template';
}

function expressionOf(text: string): string {
  return [...text.matchAll(/ at <(.*?)>:/g)].at(-1)?.[1] ?? '';
}

/** The key whose `field` the template asked for, as the release's values spell it. Empty when it cannot be told. */
function parentKey({ 1: field, input }: RegExpExecArray): string[] {
  const keys = /\.Values\.([\w.]+)/.exec(expressionOf(input))?.[1]?.split('.') ?? [];
  const own = keys.slice(0, Math.max(0, keys.indexOf(field!)));
  const subcharts = [...placeOf(input).matchAll(/\/charts\/([^/]+)/g)].map(([, name]) => name!);
  return own.length === 0 || own[0] === 'global' ? own : [...subcharts, ...own];
}

function nilPointer(match: RegExpExecArray, stored: Revision | undefined): Meaning {
  const [where, key] = [placeOf(match.input), parentKey(match)];
  if (key.length === 0) {
    const cause = `It reads ${match[1]} of something that is not set, at ${expressionOf(match.input)}. That is a missing value, or a lookup that found nothing.`;
    return template(where, cause, `Set the value, or guard it in the template. ${NOT_REUSE}`);
  }
  const name = key.join('.');
  const reads = `It reads ${expressionOf(match.input)}, but the values have no ${name}.`;
  const evidence = stored && [describeStoredValue(stored, key)];
  if (stored && hadValue(stored, key)) {
    const cause = `${reads} The release had it, so this deploy left out a values file, set it to null, or uses a chart without that default.`;
    return { ...template(where, cause, `Supply ${name} again. ${SEE_IT}`), evidence };
  }
  const cause = `${reads} That is what --reuse-values does with a newer chart: it keeps the old chart's defaults, and hides the new ones. Without that flag, the chart has no default for it.`;
  return { ...template(where, cause, `${NOT_REUSE} Otherwise, set ${name}.`), evidence };
}

function notAMap(match: RegExpExecArray, stored: Revision | undefined): Meaning {
  const [where, key] = [placeOf(match.input), parentKey(match)];
  if (key.length === 0) {
    const cause = `It reads ${match[1]} of something that has no such field. Inside range or with, the dot is no longer the top of the chart.`;
    return template(where, cause, `Write $.${match[1]} there, or correct the shape of the value. ${SEE_IT}`);
  }
  const name = key.join('.');
  const cause = `It reads ${expressionOf(match.input)}, but ${name} is not a map. Its shape may have changed between chart versions.`;
  const advice = `Give ${name} the shape that it has in the chart's values.yaml. ${NOT_REUSE}`;
  return { ...template(where, cause, advice), evidence: stored && [describeStoredValue(stored, key)] };
}

function refusedByChart({ 1: message, input }: RegExpExecArray, stored: Revision | undefined): Meaning {
  const named = (message!.match(/[A-Za-z_][\w-]*(?:\.[\w-]+)*/g) ?? []).map((word) =>
    word.replace(/^Values\./, '').split('.'),
  );
  const supplied = stored ? suppliedAmong(stored, named) : [];
  return {
    ...stoppedBy(
      'template-error',
      'the chart refuses these values',
      `A call of required or fail in ${placeOf(input)} says: ${truncate(message!, MESSAGE_LENGTH)}`,
      'Set or change the value that it names. Check that every values file was passed: with any --set or -f, helm upgrade does not reuse the earlier values.',
    ),
    evidence:
      stored &&
      (supplied.length > 0 ? supplied.map((key) => describeStoredValue(stored, key)) : [describeSupplied(stored)]),
  };
}

function wrongType({ 2: problem, input }: RegExpExecArray): Meaning {
  const isOfType = /wrong type|expected \w|incompatible types|cant iterate|untyped nil|nil pointer|invalid type/.test(
    problem!,
  );
  const said = `At ${expressionOf(input)}, the error is: ${truncate(problem!, MESSAGE_LENGTH)}.`;
  return isOfType
    ? template(
        placeOf(input),
        `A value is missing, or has another type than the template needs. ${said}`,
        `Compare it with the chart's values.yaml. --set reads digits and true as a number and a boolean: use --set-string for text. ${NOT_REUSE}`,
      )
    : template(placeOf(input), said, SEE_IT);
}

function schemaMisfit(complaints: string, stored: Revision | undefined): Meaning {
  const readable = complaints
    .replace(/ - at \/?(\S*):/g, (_, path: string) => (path ? ` - ${path.replaceAll('/', '.')}:` : ' -'))
    .replaceAll(': - ', ': ')
    .replaceAll(' - ', '; ');
  // Helm 3.18.5 changed its validator, and with it the wording.
  const keys = complaints.split(/ - /).flatMap((complaint) => {
    const at = /^(?:at )?([^\s:]*):/.exec(complaint)?.[1] ?? '';
    const parent = at.split(/[./]/).filter((key) => key && key !== '(root)');
    const extra = /dditional propert(?:y|ies) (.+?) (?:is )?not allowed/.exec(complaint)?.[1]?.split(', ');
    const missing = /missing propert(?:y|ies) (.+)|: (\S+) is required/.exec(complaint);
    return (extra ?? (missing?.[1] ?? missing?.[2])?.split(', '))?.map((key) => [...parent, key]) ?? [parent];
  });
  return {
    ...stoppedBy(
      'values-error',
      "the values do not fit the chart's values.schema.json",
      `The schema says of ${truncate(readable, 2 * MESSAGE_LENGTH)}.`,
      'Correct or remove those values. With --reuse-values, or with no values given, Helm carries over the old ones: pass a corrected file with --reset-values.',
    ),
    evidence: stored && suppliedAmong(stored, keys).map((key) => describeStoredValue(stored, key)),
  };
}
