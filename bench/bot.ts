import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { startBot, writeConfig } from '../lab/bot.js';
import { ids, type SlackStandIn, startSlack, textOf } from '../lab/slack/index.js';
import { startValkey } from '../lab/valkey.js';
import type { ScanCommand } from './cli.js';
import type { BenchFleet } from './fleet.js';
import { peakMegabytes } from './measure.js';

export interface Answer {
  /** From typing the command until Slack has all of the answer, with its file. */
  ms: number;
  /** The message, or its file when it has one. */
  text: string;
}

export interface BenchBot {
  slack: SlackStandIn;
  ask(command: string): Promise<Answer>;
  /** Milliseconds that a scan of the whole fleet takes, or the last of several. A wrong answer throws. */
  timeScan(command: ScanCommand, drifted?: string[], atOnce?: number): Promise<number>;
  peakMegabytes(): Promise<number>;
}

/** Gives `use` a new `kedge serve`, with a Valkey and a Slack stand-in of its own. */
export async function withBot<T>(
  fleet: BenchFleet,
  use: (bot: BenchBot) => Promise<T>,
  { kubeconfig }: { kubeconfig: string } = fleet.lab.plane,
): Promise<T> {
  const { lab } = fleet;
  const [slack, valkey, config] = await Promise.all([startSlack(), startValkey(), writeConfig(lab)]);
  try {
    const env = {
      ...slack.socketEnv,
      REDIS_URL: valkey.url,
      KEDGE_CONFIG: config,
      KUBECONFIG: kubeconfig,
      LOG_LEVEL: 'info',
    };
    const bot = await startBot(lab, env);
    return await use({
      slack,
      ask: async (command) => (await ask(slack, command, 1))[0]!,
      async timeScan(command, drifted = fleet.drifted, atOnce = 1) {
        const answers = await ask(slack, `${command} -A`, atOnce);
        for (const { text } of answers)
          assert.deepEqual([...new Set(text.match(/team-\d+\/app-\d+/g))].sort(), drifted.toSorted());
        return Math.max(...answers.map(({ ms }) => ms));
      },
      peakMegabytes: async () => peakMegabytes(await readFile(`/proc/${bot.process.pid}/status`, 'utf8')),
    }).finally(() => bot.stop());
  } finally {
    await Promise.all([slack.stop(), valkey.stop()]);
  }
}

async function ask(slack: SlackStandIn, command: string, times: number): Promise<Answer[]> {
  const wait = { after: slack.messages.length, timeoutMs: 300_000 };
  const start = Date.now();
  await Promise.all(Array.from({ length: times }, () => slack.command(command)));
  const answers = new Map<string, Answer>();
  while (answers.size < times) {
    const first = await slack.waitForMessage(
      ({ channel, ts, threadTs }) => channel === ids.ops && !threadTs && !answers.has(ts),
      wait,
    );
    assert(!first.ephemeralTo, `/kedge ${command} failed:\n${textOf(first)}`);
    const hasFile = textOf(first).includes('in the file in the thread');
    const last = hasFile
      ? await slack.waitForMessage(({ files, threadTs }) => files.length > 0 && threadTs === first.ts, wait)
      : first;
    // A message's `ts` is when the stand-in took it, so polling adds nothing.
    answers.set(first.ts, { ms: Number(last.ts) * 1000 - start, text: last.files[0]?.content ?? textOf(last) });
  }
  return [...answers.values()];
}
