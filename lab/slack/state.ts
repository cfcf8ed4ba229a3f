import { Faults } from './faults.js';
import { type Deadlines, Grants } from './grants.js';
import type { Refusal, Rejection } from './refusal.js';
import { Timeline } from './timeline.js';
import { Uploads } from './uploads.js';
import { Views } from './views.js';
import { Workspace } from './workspace.js';

export interface Traffic {
  /** A Web API method, `response_url`, `upload` or `ack`. */
  method: string;
  raw: string;
  /** `raw` without its form encoding, which would hide a secret from a search. */
  body: string;
}

export interface TypedCommand {
  ts: string;
  user: string;
  channel: string;
  line: string;
}

export interface Suggestion {
  label: string;
  command: string;
}

/** All that one stand-in remembers. */
export class State {
  readonly workspace = new Workspace();
  readonly timeline = new Timeline();
  readonly views = new Views();
  readonly uploads = new Uploads();
  readonly faults = new Faults();
  readonly grants: Grants;
  readonly rejections: Rejection[] = [];
  readonly traffic: Traffic[] = [];
  readonly commands: TypedCommand[] = [];
  /** Slack gives 3 s for the first two. They are longer here so that no test depends on being fast. */
  readonly deadlines: Deadlines = { ackMs: 30_000, triggerMs: 30_000, responseUrlMs: 30 * 60_000 };
  suggestions: Suggestion[] = [];
  readonly pipelines = new Map<string, () => Promise<void>>();

  constructor(readonly url: string) {
    this.grants = new Grants(url, this.timeline, this.deadlines);
  }

  reject(method: string, refusal: Refusal): void {
    this.rejections.push({ method, error: refusal.code, why: refusal.message });
  }
}
