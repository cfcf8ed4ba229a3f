import type { Run } from './run.js';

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
  /** Counts the changes that the message should show. */
  version: number;
  message: {
    channel: string;
    ts?: string;
    /** The version that Slack shows. */
    version: number;
    /** How many lines of the log are in the thread. */
    logged: number;
    /** Set once a plan that is too long for a message is there as a file. */
    attached?: boolean;
  };
}
