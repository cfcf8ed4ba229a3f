import { describe, expect, it } from 'vitest';
import { Masker } from '../../../../src/model/masking/masker.js';
import { fullAccess } from '../../../../src/platform/kube/access.js';
import { maskTyped } from '../../../../src/remediation/engine/plan/run-request.js';

describe('what a waiting plan writes does not change with masking', () => {
  const masker = new Masker(fullAccess).learnValues({
    ldap: { rootpw: 'now-masked-too', password: 'always-masked' },
    auth: { database: 'no_longer_masked' },
  });

  it('masks a reason when it is given, and takes a stored one as it is', () => {
    const reason = 'try mysql -pexample';
    const createdAt = '2026-01-01T00:00:00Z';
    expect(maskTyped(masker, { door: 'slack' }, reason)).toBe('try mysql -p(masked)');
    expect(maskTyped(masker, { door: 'terminal', createdAt }, reason)).toBe('try mysql -p(masked)');
    expect(maskTyped(masker, { door: 'slack', createdAt }, reason)).toBe(reason);
  });

  it.each([
    ['always-masked', '(masked)', true],
    ['now-masked-too', '(masked)', false],
    ['no_longer_masked', 'no_longer_masked', true],
  ])('has restore-field judge the value %s as before', (value, shown, isRestored) => {
    expect([masker.text(value), masker.isSecretValue(value)]).toEqual([shown, isRestored]);
  });
});
