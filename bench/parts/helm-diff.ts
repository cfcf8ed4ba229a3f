import assert from 'node:assert/strict';
import { runProgram } from '../../lab/processes.js';
import { tools } from '../../lab/tools.js';
import { withBot } from '../bot.js';
import { kedge } from '../cli.js';
import { labelOf } from '../drift.js';
import { type Part, ratio } from '../figure.js';
import { medians, timed } from '../measure.js';

/** Between these the image and the chart's version change, and so every object. */
const REVISIONS = ['7', '8'];

export const helmDiff: Part<'heavy'> = {
  fleets: ['heavy'],
  async measure({ heavy }) {
    const program = process.env.KEDGE_HELM_DIFF;
    if (!program) {
      console.error("Skipped: KEDGE_HELM_DIFF does not name helm-diff's program.");
      return [];
    }
    // Each run takes a release that the bot has not seen.
    const releases = [...heavy.releases];
    const peer = async (): Promise<void> => {
      const { namespace, name } = releases.pop()!;
      const env = { ...heavy.lab.env, HELM_BIN: tools.helm4, HELM_NAMESPACE: namespace };
      const { stdout, stderr } = await runProgram(program, ['revision', name, ...REVISIONS], { env });
      assert(stdout.includes('service:2.4.8'), stderr);
    };
    const args = (): string[] => ['diff', labelOf(releases.pop()!), ...REVISIONS];
    const ms = await withBot(heavy, (bot) =>
      medians({
        peer: () => timed(peer),
        cli: () => timed(async () => assert((await kedge(heavy, args())).stdout.includes('service:2.4.8'))),
        async bot() {
          const { ms, text } = await bot.ask(args().join(' '));
          assert(text.includes('service:2.4.8'));
          return ms;
        },
      }),
    );
    return [
      { what: '`helm diff revision` against `/kedge diff`, large chart', ...ratio(ms.peer, ms.bot), atLeast: 1 },
      { what: '`helm diff revision` against cold `kedge diff`, large chart', ...ratio(ms.peer, ms.cli) },
    ];
  },
};
