import { describe, expect, it } from 'vitest';
import { Renderer } from '../../../src/sources/values/renderer.js';
import { Budget } from '../../../src/sources/values/templates/budget.js';
import { UNKNOWN } from '../../../src/sources/values/templates/go-values.js';
import { renderingOf } from './support.js';
import { EXPRESSIONS, EXPRESSION_VALUES, REFUSED } from './template-cases.js';

function render(source, budget = new Budget(200_000)) {
  const { revision } = renderingOf({ templates: { 'templates/t.yaml': source }, defaults: EXPRESSION_VALUES });
  return new Renderer(revision, budget).render('app/templates/t.yaml', {})?.text;
}

it.each(EXPRESSIONS)('renders %s', (source, text) => expect(render(source)).toBe(text));

it.each(REFUSED)('refuses %s', (source) => expect(render(source)).toBeUndefined());

it.each([
  '{{ randAlphaNum 8 | b64enc }}',
  '{{ now | date "2006" }}',
  '{{ (lookup "v1" "Secret" "a" "b").data.password }}',
  '{{ include "library.name" . | trunc 63 }}',
  '{{ print "a" (uuidv4) | sha256sum }}',
])('does not know %s', (source) => expect(render(source)).toBe(UNKNOWN));

describe('a template that never ends', () => {
  const often = (body) => `{{ range until 100 }}${body}{{ end }}`;

  it.each([
    ['calls itself', '{{ define "a" }}{{ include "a" . }}{{ include "a" . }}{{ end }}{{ include "a" . }}'],
    ['loops', often(often(often(often(''))))],
    ['counts too far', '{{ until 1000000000 }}'],
    ['doubles a text', `{{ $a := "x" }}${often('{{ $a = print $a $a }}')}`],
    ['doubles a list', `{{ $a := list }}${often('{{ $a = list $a $a }}')}{{ toYaml $a }}`],
    ['repeats', '{{ repeat 1000000000 "x" }}'],
    ['indents', '{{ indent 1000000 (repeat 1000000 "\\n") }}'],
    ['holds itself', '{{ $a := dict }}{{ $_ := set $a "a" $a }}{{ toJson $a }}'],
    ['nests', `{{ ${'('.repeat(50_000)} }}`],
  ])('is stopped when it %s', (_, source) => expect(render(source)).toBeUndefined());

  it('is not kept by a pattern that would backtrack', () => {
    expect(render('{{ regexMatch "^(a+)+$" (print (repeat 60 "a") "!") }}')).toBe('false');
  });
});

it("cannot reach JavaScript's own properties", () => {
  const source = '{{ $_ := merge (dict) (dict "__proto__" (dict "polluted" 1)) }}[{{ .Values.constructor }}]';
  expect(render(source)).toBe('[]');
  expect({}.polluted).toBeUndefined();
});
