import { expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { parseYaml } from '../../../src/model/manifest/yaml.js';
import { lab } from '../../support/lab.js';
import { documents } from './yaml-samples.js';

const read = (text) => parseYaml(text, { name: 'file' })[0];

it.each(helmMajors)('reads YAML in agreement with fromYaml of Helm %i', async (helm) => {
  const template = 'read:\n{{- range .Values.documents }}\n- {{ fromYaml . | toJson | b64enc }}\n{{- end }}';
  const texts = documents.map((text) => `${text}\n`);
  const chart = await lab.chart(template, { values: JSON.stringify({ documents: texts }) });
  const answers = (await lab.helm(helm, ['template', chart])).match(/(?<=^- ).*/gm);
  const ours = (text) => {
    try {
      return JSON.stringify(read(text));
    } catch (error) {
      return JSON.stringify(error.message);
    }
  };
  const withTexts = (jsons) =>
    jsons.map((json, index) => [texts[index], JSON.parse(json, (_key, value) => (value === 0 ? 0 : value))]);
  expect(withTexts(texts.map(ours))).toEqual(
    withTexts(answers.map((answer) => Buffer.from(answer, 'base64').toString())),
  );
});
