import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeFiles } from '../../lab/files.js';

/** A folder with these files, for the length of one test. */
export async function folderWith(files) {
  const folder = await mkdtemp(join(tmpdir(), 'kedge-test-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return writeFiles(folder, files);
}

export function runbookText(name, body, version = '1.0.0') {
  return `schemaVersion: 1\nname: ${name}\nversion: ${version}\nsummary: A test\nwhenToUse: In tests.\nrisks: None.\nbyHand: [Do it.]\n${body}`;
}
