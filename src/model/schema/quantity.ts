const QUANTITY = /^([-+]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d{1,2}))?$/;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const DURATION_NANOS: Record<string, number> = { h: 3.6e12, m: 6e10, s: 1e9, ms: 1e6, us: 1e3, µs: 1e3, ns: 1 };
const DURATION_PART = /(\d+(?:\.\d+)?)(h|ms|m|s|us|µs|ns)/g;

/** A Kubernetes quantity in thousandths, rounded up as the server rounds resources. */
export function thousandths(value: unknown): bigint | undefined {
  const [match, sign, whole = '', fraction = '', binary, decimal, power] = QUANTITY.exec(String(value).trim()) ?? [];
  if (match === undefined || whole + fraction === '') return undefined;
  const exponent = 3 - fraction.length + (decimal ? DECIMAL_EXPONENTS[decimal]! : Number(power ?? 0));
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? 'KMGTPE'.indexOf(binary) + 1 : 0);
  const scale = 10n ** BigInt(Math.abs(exponent));
  return (exponent >= 0 ? digits * scale : (digits + scale - 1n) / scale) * (sign === '-' ? -1n : 1n);
}

export function sameQuantity(left: unknown, right: unknown): boolean {
  const amount = thousandths(left);
  return amount !== undefined && amount === thousandths(right);
}

/** Negative if `left` is the smaller. What is no quantity counts as zero. */
export function compareQuantities(left: unknown, right: unknown): number {
  return Math.sign(Number((thousandths(left) ?? 0n) - (thousandths(right) ?? 0n)));
}

/** Whether `stored` is `written` as Go prints a duration: `10m` comes back from a controller as `10m0s`. */
export function isRespelledDuration(written: unknown, stored: unknown): boolean {
  if (typeof written !== 'string' || typeof stored !== 'string' || !/^(\d+h)?\d+m[\d.]+s$/.test(stored)) return false;
  const nanos = (text: string): number =>
    [...text.matchAll(DURATION_PART)].reduce(
      (sum, [, amount, unit]) => sum + Number(amount) * DURATION_NANOS[unit!]!,
      0,
    );
  return written !== '' && written.replace(DURATION_PART, '') === '' && nanos(written) === nanos(stored);
}
