import { FORMAT } from '../../base/stored-format.js';
import { resultOf } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { renderBlockKit, type SlackContent } from '../../model/view/block-kit.js';
import { fitView, MESSAGE_CHARACTERS } from '../../model/view/fit.js';
import {
  type Block,
  codeBlock,
  heading,
  list,
  note,
  paragraph,
  row,
  suggestions,
  table,
} from '../../model/view/view.js';

// Made-up content for `doctor --post-to`. It mentions only the bot, and its buttons stand for nothing.

const TEST = 'This is a test by kedge doctor. Nothing is wrong, and nothing was written.';

/** Every kind of block that an answer or a report is made of. */
export function sampleAnswer(channel: string): Block[] {
  return [
    heading('Test: an answer or a report', 'info'),
    paragraph(TEST, ' It has ', { strong: 'bold text' }, ', ', { code: 'code' }, ' and a channel: ', { channel }),
    list(['A list']),
    list(['A numbered list'], true),
    codeBlock('- replicas: 1\n+ replicas: 2', true),
    table(['RELEASE', 'STATUS'], [['example', 'deployed']]),
    suggestions({ label: 'Test button', command: ['help'] }),
    row('A line with a button', { label: 'Test button', command: ['help'] }),
    note('Its buttons do nothing.'),
  ];
}

export function sampleRuns(channel: string, bot: string): Record<'waiting' | 'failed', StoredRun> {
  const now = new Date().toISOString();
  const step = {
    verb: 'update' as const,
    title: 'Update Deployment/example',
    object: 'Deployment/example',
    changes: [{ path: 'spec.replicas', change: 'changed' as const, before: 1, after: 2 }],
    notes: [],
    restartsPods: false,
    irreversible: false,
  };
  const digest = `sha256:${'0'.repeat(64)}`;
  const waiting: StoredRun = {
    format: FORMAT,
    id: 'test',
    state: 'awaiting-approval',
    door: 'slack',
    runbook: { name: 'doctor-test', version: '1.0.0', digest },
    target: { cluster: 'test', namespace: 'test', name: 'example' },
    inputs: {},
    plan: { digest, revision: 1, newRevision: null, steps: [step], checks: [], warnings: [], privileged: false },
    requester: { id: bot, name: 'kedge' },
    approvers: [],
    reason: TEST,
    createdAt: now,
    log: [],
    approvalsNeeded: 1,
    approverIds: [bot],
    expiresAt: now,
    command: [],
    version: 1,
    message: { channel, version: 0, logged: 0 },
  };
  return { waiting, failed: { ...waiting, state: 'needs-attention', result: resultOf(TEST) } };
}

/** As much text as Kedge ever puts into one message. */
export function largestMessage(): SlackContent {
  const withText = (length: number): SlackContent =>
    renderBlockKit([heading('Test: the largest message'), codeBlock(`${TEST}\n`.repeat(200).slice(0, length))]);
  let length = MESSAGE_CHARACTERS;
  while (JSON.stringify(withText(length)).length > MESSAGE_CHARACTERS) length -= 10;
  return withText(length);
}

export function messageOfMostBlocks(): SlackContent {
  const notes = Array.from({ length: 60 }, (_, index) => note(`Block ${index + 2}`));
  return renderBlockKit(fitView([heading('Test: the most blocks'), ...notes], MESSAGE_CHARACTERS, 50).shown);
}
