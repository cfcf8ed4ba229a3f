import { readFileSync } from 'node:fs';

export const person = (name) => ({ id: `U0${name.toUpperCase()}`, name });
export const [requester, approver, second] = ['requester', 'approver', 'second'].map(person);

const sample = JSON.parse(readFileSync('test/fixtures/format-1/run.json', 'utf8'));

/** The repair of a dropped field that format 1 stored, as it was while it awaited one approval. */
export function storedRun(facts = {}) {
  const { result, finishedAt, ...run } = sample;
  return {
    ...run,
    state: 'awaiting-approval',
    target: { ...run.target, cluster: 'prod', namespace: 'shop' },
    requester,
    approvers: [],
    approvalsNeeded: 1,
    approverIds: [approver.id],
    expiresAt: '2099-01-01T00:00:00.000Z',
    log: [],
    version: 1,
    message: { channel: 'C0OPS', version: 1, logged: 0 },
    ...facts,
  };
}

/** A plan of about two messages. Its last line is `+ data.key299: …`. */
export function longPlan() {
  const changes = Array.from({ length: 300 }, (_, index) => ({
    path: `data.key${index}`,
    change: 'added',
    after: 'a value that helps to fill the message',
  }));
  return { ...sample.plan, steps: [{ ...sample.plan.steps.at(-1), changes }] };
}
