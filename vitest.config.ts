import { defineConfig } from 'vitest/config';

// Deadlines only catch hangs: no test depends on being fast.
const withServers = {
  globalSetup: ['test/support/global-setup.ts'],
  tags: [{ name: 'slow', description: 'Shares the setup of its integration file, and runs with the real tier.' }],
  maxConcurrency: 3,
  testTimeout: 180_000,
  hookTimeout: 180_000,
  expect: { poll: { timeout: 60_000, interval: 100 } },
};

/** A file's ending names its tier. */
export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/**/*.{integration,real,controllers}.test.ts'],
          setupFiles: ['test/support/no-servers.ts'],
          // Loading the source once for each worker is most of the time saved.
          isolate: false,
          testTimeout: 60_000,
        },
      },
      { test: { ...withServers, name: 'integration', include: ['test/**/*.integration.test.ts'], isolate: false } },
      { test: { ...withServers, name: 'real', include: ['test/**/*.real.test.ts'] } },
      {
        test: {
          ...withServers,
          name: 'controllers',
          include: ['test/**/*.controllers.test.ts'],
          globalSetup: ['test/support/controllers-setup.ts'],
        },
      },
    ],
  },
});
