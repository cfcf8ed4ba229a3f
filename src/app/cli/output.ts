import type { Flags } from '../../commands/flags.js';
import { renderTerminal } from '../../model/view/terminal.js';
import type { Block } from '../../model/view/view.js';

const CLEAR_LINE = '\r\x1b[K';
const PROGRESS_AFTER_MS = 700;

let progressText = '';
let progressTimer: NodeJS.Timeout | undefined;
let progressShown = false;

/** Shown on a terminal's stderr, and only once the command has proved slow. */
export function showProgress(text: string): void {
  if (!process.stderr.isTTY) return;
  progressText = text;
  const started = Date.now();
  progressTimer ??= setInterval(() => {
    progressShown = true;
    process.stderr.write(`${CLEAR_LINE}${progressText}… ${Math.round((Date.now() - started) / 1000)} s`);
  }, PROGRESS_AFTER_MS).unref();
}

export function write(stream: NodeJS.WriteStream, text: string): void {
  clearInterval(progressTimer);
  if (progressShown) process.stderr.write(CLEAR_LINE);
  [progressTimer, progressShown] = [undefined, false];
  stream.write(text);
}

export function show(stream: NodeJS.WriteStream, view: readonly Block[], flags: Flags = {}): void {
  const carried = (['config', 'kubeconfig', 'kube-context'] as const).flatMap((name) =>
    flags[name] ? [`--${name}`, flags[name]] : [],
  );
  write(stream, renderTerminal(view, { color: stream.isTTY && stream.hasColors(), carried }));
}

/** A reader such as `head` may leave early. A run in progress must still finish. */
export function ignoreClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }
}
