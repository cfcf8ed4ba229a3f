import { expect, it } from 'vitest';
import { folderWith, runbookText } from '../support/files.js';
import { kedge } from '../support/kedge.js';

const scale = 'steps:\n  - action: scale\n    with: {object: Deployment/web, replicas: 2}\n';

it('lint exits with 1 and prints file:line: key', async () => {
  const folder = await folderWith({
    'good.yaml': runbookText('good', scale),
    'bad.yml': runbookText('bad', scale, '1.10'),
  });
  expect(await kedge(['runbooks', 'lint', folder])).toMatchObject({
    code: 1,
    stdout: `${folder}/bad.yml:3: version: must be a semantic version such as 1.0.0\n1 valid runbook, 1 problem.\n`,
  });
});
