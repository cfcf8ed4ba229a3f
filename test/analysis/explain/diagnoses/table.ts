import { expect, it } from 'vitest';
import { KedgeError } from '../../../../src/base/errors.js';

/** Text that has these phrases, in this order. */
export const says = (...phrases) =>
  expect.stringMatching(new RegExp(phrases.map((each) => each.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('.*'), 's'));

export const omits = (phrase) => expect.not.stringContaining(phrase);

/** One test for each row of `name: [input, ...results]`. A row lists every result, in order, as `flatten` gives it. */
export function itReports(diagnose, rows) {
  it.each(Object.entries(rows))('reports %s', async (_name, [input, ...expected]) => {
    expect((await diagnose(input)).map(flatten)).toMatchObject(expected);
  });
}

/** One test for each row of `name: input`. */
export function itIsQuietAbout(diagnose, rows) {
  it.each(Object.entries(rows))('is quiet about %s', async (_name, input) => {
    expect(await diagnose(input)).toEqual([]);
  });
}

/** A remedy becomes the words that `run` takes, so that a row cannot overlook an input. */
function flatten(result) {
  if (result instanceof KedgeError) return { unchecked: result.message, code: result.code, hint: result.hint };
  const { about, evidence, remedies = [], advice = '' } = result;
  return {
    ...result,
    about: about?.release?.label ?? about,
    evidence: evidence.join('\n'),
    remedies: remedies.map(({ runbook, target, inputs }) =>
      [runbook, target, ...Object.entries(inputs).map((pair) => pair.join('='))].filter(Boolean).join(' '),
    ),
    advice,
  };
}
