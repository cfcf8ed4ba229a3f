import type { Person, Run, RunState } from './run.js';

/** A run that was asked for in Slack. */
export interface StoredRun extends Run {
  /** With 0, the requester confirms. */
  approvalsNeeded: number;
  /** Users and user groups to notify. */
  approverIds: string[];
  expiresAt: string;
  /** The words that plan it anew. */
  command: string[];
  /** How the wait of a running run is going. */
  progress?: string;
  /** Someone has cancelled it while it ran. Its worker stops at the next step. */
  cancelRequest?: { person: Person; reason?: string };
  /** It ended while its journal was out of reach or still open, so the journal is yet to confirm the result. */
  unconfirmed?: true;
  /** Counts the changes that the message should show. */
  version: number;
  message: RunMessageState;
}

/** How much of a run Slack has been given. */
export interface RunMessageState {
  channel: string;
  ts?: string;
  /** The version that Slack shows. */
  version: number;
  /** How many lines of the log are in the thread. */
  logged: number;
  /** Set once a plan that is too long for a message is whole in the thread. */
  attached?: boolean;
  /** How many characters of that plan are in the thread as messages, where Slack took no file. */
  planPosted?: number;
  /** The size that the message must keep to, once Slack has refused a larger one. */
  characters?: number;
  /** When a post was sent that Slack has not answered. It may be in the channel. */
  sentAt?: number;
  /** The message that asks whether that post is there. */
  question?: string;
  /** Other messages with this run's buttons, which are yet to lose them. */
  duplicates?: string[];
  /** Slack has refused an edit for good, so only the ending is tried again. */
  uneditable?: boolean;
  /** The ending that people have been notified of. */
  announced?: RunState;
  /** The last question that people have been notified of. */
  asked?: number;
  /** The reply that told the requester of that ending. */
  notice?: string;
  /** The link to its pull request is in the thread. */
  linked?: boolean;
  /** Slack has failed on this version, which is tried again from `at`. */
  retry?: { version: number; failures: number; at: number };
}
