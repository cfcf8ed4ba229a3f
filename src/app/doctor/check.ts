import { KedgeError } from '../../base/errors.js';

/** One thing that doctor looked at. Only `failed` makes it exit with 1. */
export interface SetupCheck {
  name: string;
  status: 'ok' | 'warning' | 'failed' | 'unchecked';
  detail: string;
  /** What to do, or for `unchecked`, how to find out. Null when all is well. */
  fix: string | null;
}

export const ok = (name: string, detail: string): SetupCheck => ({ name, status: 'ok', detail, fix: null });

const withFix =
  (status: SetupCheck['status']) =>
  (name: string, detail: string, fix: string): SetupCheck => ({ name, status, detail, fix });

export const warning = withFix('warning');
export const failed = withFix('failed');
export const unchecked = withFix('unchecked');

/** Gives an expected error as a failed check. Its own hint is the fix, or else `fix`. */
export async function checking(name: string, fix: string, work: () => Promise<SetupCheck[]>): Promise<SetupCheck[]> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof KedgeError) return [failed(name, error.message, error.hint ?? fix)];
    throw error;
  }
}
