import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readSimpleYaml } from '../../../src/model/manifest/simple-yaml.js';
import { parseAnyYaml } from '../../../src/model/manifest/yaml.js';

const sample = `# Source: app/templates/web.yaml
kind: Deployment
metadata:
  labels: {}
  annotations:
spec:
  replicas: 2

  containers:
  - name: web
    image: "web:1"
    args:
      - --port=80
      # a comment
      - 'a b'
    env:
      -   name: A
          value: yes
  - - 0644
    - []
  - verbs: ["get", list, "", 010, no]
    file: |
      # kept
      a: b

        deeper
    note: |-
      one
last: a:b
`;

it('reads an ordinary object', () => {
  expect([readSimpleYaml(sample)]).toEqual(parseAnyYaml(sample, { name: 'sample' }));
});

it('agrees with the full parser on every text that it accepts', () => {
  const pieces = [
    ...' \n:-#"\'\\,[]{}|>&*!?%@`~.01ey_é\t\r\xa0\u3000',
    '',
    '  ',
    ': ',
    '- ',
    ' #',
    '\n  ',
    '\n- ',
    'a: ',
    '\nb:',
    '---',
    '<<',
    'null',
  ];
  const splice = fc.tuple(fc.noBias(fc.nat(sample.length)), fc.constantFrom(0, 0, 1, 2, 6), fc.constantFrom(...pieces));
  let accepted = 0;
  const property = fc.property(fc.array(splice, { minLength: 1, maxLength: 3 }), (splices) => {
    const text = splices.reduce((old, [at, cut, piece]) => old.slice(0, at) + piece + old.slice(at + cut), sample);
    const simple = readSimpleYaml(text);
    if (simple === undefined) return;
    accepted++;
    expect([simple], text).toStrictEqual(parseAnyYaml(text, { name: 'text' }));
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
  expect(accepted).toBeGreaterThan(500);
});
