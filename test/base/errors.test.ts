import { describe, expect, it } from 'vitest';
import { choices, suggest } from '../../src/base/errors.js';
import { listOf } from '../../src/base/words.js';

const names = (amount) => Array.from({ length: amount }, (_, index) => `app-${index}`);

describe('a list of choices', () => {
  it('is whole while it is of a length to read', () => {
    expect(suggest('revert', [...names(29), 'rollback'])).toMatch(/^Choose from: app-0, .*app-28, rollback\.$/);
  });

  it('begins with the likeliest when it is cut', () => {
    const hint = suggest('checkout', [...names(200), 'health-check', 'shop-checkout-api']);
    expect(hint).toMatch(/^Choose from: shop-checkout-api, health-check, app-0, .* and 187 more\.$/);
  });

  it('is not cut when nothing says which is meant', () => {
    expect(choices(names(40))).toMatch(/app-39\.$/);
  });

  it('gives way to a near match', () => {
    expect(suggest('chekout', [...names(200), 'checkout'])).toBe('Did you mean checkout?');
  });

  it.each([
    [3, 'app-0, app-1 and app-2'],
    [4, 'app-0, app-1 and 2 more'],
  ])('names a last item, and counts several: %i', (amount, sentence) => {
    expect(listOf(names(amount), 2)).toBe(sentence);
  });
});
