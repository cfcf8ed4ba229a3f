import { hasCode } from '../../base/errors.js';
import { listOf } from '../../base/words.js';

/** Reads that an account may lack the right to. Without it, the answer stands and one line says what it would add. */
export class OptionalReads {
  private readonly permissions = new Set<string>();
  private readonly benefits = new Set<string>();

  /**
   * Undefined when the read is forbidden. `permission` is such as "list events", and `benefit` completes
   * "Kedge could also …", such as "say why a pod does not start".
   */
  async read<T>(work: Promise<T>, permission: string, benefit: string): Promise<T | undefined> {
    try {
      return await work;
    } catch (error) {
      if (!hasCode(error, 'forbidden')) throw error;
      this.lack(permission, benefit);
      return undefined;
    }
  }

  lack(permission: string, benefit: string): void {
    this.permissions.add(permission);
    this.benefits.add(benefit);
  }

  /** One line, or none. */
  notes(): string[] {
    if (this.permissions.size === 0) return [];
    const [permissions, benefits] = [this.permissions, this.benefits].map((words) => listOf([...words].sort(), 10));
    return [`With permission to ${permissions}, Kedge could also ${benefits}.`];
  }
}
