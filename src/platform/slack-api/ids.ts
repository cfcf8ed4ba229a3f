/** Whether an ID from the config is a user group's, and not a user's. */
export function isGroup(id: string): boolean {
  return id.startsWith('S');
}
