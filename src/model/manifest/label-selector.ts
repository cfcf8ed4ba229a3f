import { child, type JsonObject, listAt, objectAt, textAt, type Value } from './json.js';

/** A `LabelSelector` as a list request takes it. */
export function selectorQuery(selector: Value): string {
  const labels = Object.entries(objectAt(selector, 'matchLabels')).map(([key, value]) => `${key}=${String(value)}`);
  const expressions = listAt(selector, 'matchExpressions').map((expression) => {
    const [key = '', operator = ''] = [textAt(expression, 'key'), textAt(expression, 'operator')];
    if (operator.endsWith('In')) return `${key} ${operator.toLowerCase()} (${listAt(expression, 'values').join(',')})`;
    return operator === 'Exists' ? key : `!${key}`;
  });
  return [...labels, ...expressions].join(',');
}

/** Whether a `LabelSelector` picks these labels. An empty one picks any. */
export function selectorMatches(selector: Value, labels: Value): boolean {
  return (
    Object.entries(objectAt(selector, 'matchLabels')).every(([key, value]) => child(labels, key) === value) &&
    listAt(selector, 'matchExpressions').every((expression) => {
      const operator = textAt(expression, 'operator') ?? '';
      const label = child(labels, textAt(expression, 'key') ?? '');
      const holds = label !== undefined && (!operator.endsWith('In') || listAt(expression, 'values').includes(label));
      return holds !== operator.includes('Not');
    })
  );
}

/** The reverse of `selectorQuery`. Undefined when the text is no selector. */
export function parseSelectorQuery(query: string): JsonObject | undefined {
  const terms = query.match(/(?:[^,(]|\([^)]*\))+/g) ?? [];
  const expressions = terms.map((term) => {
    const [, not, key, operator, list = ''] =
      /^\s*(!?)\s*([\w./-]+)\s*(?:(==?|!=|\bin\b|\bnotin\b)\s*\(?([\w\s.,-]*)\)?)?\s*$/.exec(term) ?? [];
    if (key === undefined) return undefined;
    if (!operator) return { key, operator: not ? 'DoesNotExist' : 'Exists' };
    const values = list.split(',').map((value) => value.trim());
    return { key, operator: operator === '!=' || operator === 'notin' ? 'NotIn' : 'In', values };
  });
  return expressions.includes(undefined) ? undefined : { matchExpressions: expressions as JsonObject[] };
}
