const EVENT = '(?:pre|post)-(?:install|upgrade|rollback|delete)';
const FAILED_AT = new RegExp(`(${EVENT}) hooks failed|failed (${EVENT})|Hook (${EVENT}) `);
const NOT_CREATED = new RegExp(`Hook ${EVENT} \\S+ failed: |unable to build kubernetes object for ${EVENT} hook`);

/** The event whose hooks an error blames. */
export function failedHookEvent(error: string): string | undefined {
  return FAILED_AT.exec(error)?.slice(1).find(Boolean);
}

/** Helm could not create the hook's object, so the hook never ran. */
export function couldNotCreateHook(error: string): boolean {
  return NOT_CREATED.test(error);
}

/** Helm 3 creates a hook's object, and finds the name taken. Helm 4 applies it over the old one, which may not change. */
export function metOldHookObject(error: string): boolean {
  return couldNotCreateHook(error) && /already exists|field is immutable|pod updates may not change/.test(error);
}
