import { Masker } from '../../../src/model/masking/masker.js';
import { draftEdit } from '../../../src/workflows/proposals/prepare-proposal.js';
import { approver, storedRun } from '../../support/runs.js';

export const finishedRun = (facts = {}) =>
  storedRun({
    id: 'r7k2mq9xd4',
    state: 'succeeded',
    approvers: [approver],
    finishedAt: '2027-01-31T09:00:00.000Z',
    lasting: { values: { replicas: 3 } },
    ...facts,
  });

/** The draft that takes a file from `supplied` to `wanted`. */
export function draftOf(
  text,
  { supplied = { replicas: 2 }, wanted = { replicas: 3 }, secrets = [], readsFreeText = true } = {},
) {
  const repository = { url: 'https://git.example/acme/deploy', file: 'prod.yaml', path: [] };
  const forge = { readFile: async (path) => ({ path, branch: 'main', text, commit: 'c', version: 'v' }) };
  const masker = new Masker({ readsFreeText }).learnValues(supplied, wanted);
  const sourceChange = { values: masker.field(wanted, []), place: 'the values', notes: [] };
  return draftEdit({ repository, forge }, finishedRun(), { supplied, wanted, secrets, masker, sourceChange });
}
