import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { request as forward } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { lab } from '../../support/lab.js';
import { clientFor, listening } from './support.js';

const read = { path: '/version' };
const write = {
  method: 'POST',
  path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
  body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
};
const dryRun = { ...write, query: { dryRun: 'All' } };

/** A client whose first requests meet `faults`, and whose later ones reach the real server. */
async function behindFaults(faults, test, deadlineMs = undefined) {
  const ca = await readFile(lab.plane.certificateAuthority);
  const arrivals = [];
  const gateway = createServer((request, response) => {
    const fault = faults[arrivals.push(performance.now()) - 1];
    if (fault === 'silence') return;
    if (fault === 'reset') return request.socket.resetAndDestroy();
    if (fault) return response.writeHead(fault.status ?? fault, fault.headers).end('Try later');
    const { host, ...headers } = request.headers;
    const options = { method: request.method, headers, ca, agent: false };
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(forward(lab.plane.server + request.url, options, relay));
  });
  const { port } = await listening(gateway, test);
  const { client } = await clientFor(
    { server: `http://127.0.0.1:${port}` },
    { token: lab.plane.token },
    { deadlineMs },
  );
  return { client, arrivals };
}

it.concurrent.for([
  ['a read', read, [429, 503, 'reset']],
  ['a dry run', dryRun, [500]],
  ['a write that was turned away unread', write, [429, 401]],
])('repeats %s', async ([, request, faults], test) => {
  const { client, arrivals } = await behindFaults(faults, test);
  expect(Object.keys(await client.request(request)).length).toBeGreaterThan(2);
  expect(arrivals).toHaveLength(faults.length + 1);
});

it.concurrent.for([500, 503, 504, 'reset'])('never repeats a write that may have landed: %s', async (fault, test) => {
  const { client, arrivals } = await behindFaults([fault], test);
  await expect(client.request(write)).rejects.toMatchObject({ code: 'unreachable' });
  expect(arrivals).toHaveLength(1);
});

it.concurrent('waits longer each time, and gives up after four tries', async (test) => {
  const { client, arrivals } = await behindFaults(Array(9).fill(503), test);
  await expect(client.request(read)).rejects.toThrow('The API server answered 503: Try later.');
  expect(arrivals).toHaveLength(4);
  for (const [index, least] of [150, 350, 750].entries())
    expect(arrivals[index + 1] - arrivals[index]).toBeGreaterThan(least);
});

it.concurrent('honours Retry-After, up to a bound', async (test) => {
  const { client, arrivals } = await behindFaults([{ status: 429, headers: { 'retry-after': '3600' } }], test);
  await client.request(read);
  expect(arrivals[1] - arrivals[0]).toBeGreaterThan(4500);
});

it.concurrent('gives up on a silent server at the deadline', async (test) => {
  const { client } = await behindFaults(['silence'], test, 200);
  await expect(client.request(read)).rejects.toThrow('no answer within 0.2 s');
});

async function clientOf(answer, test, deadlineMs = undefined) {
  const { port } = await listening(
    createServer((_request, response) => void answer(response)),
    test,
  );
  return (await clientFor({ server: `http://127.0.0.1:${port}` }, {}, { deadlineMs })).client;
}

it.concurrent('waits past the deadline for an answer that keeps coming', async (test) => {
  const trickle = async (response) => {
    for (const end = performance.now() + 6000; performance.now() < end; await sleep(100)) response.write(' ');
    response.end('{"whole":true}');
  };
  expect(await (await clientOf(trickle, test, 5000)).request(read)).toEqual({ whole: true });
});

it.concurrent('gives up on an answer that stops half way', async (test) => {
  const client = await clientOf((response) => response.write('{"items":['), test, 300);
  await expect(client.request(read)).rejects.toThrow('no answer within 0.3 s');
});

it.concurrent('counts the size of an answer once it is decompressed', async (test) => {
  const body = gzipSync(JSON.stringify({ text: 'x'.repeat(3_000_000) }));
  const client = await clientOf((response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(body), test);
  expect((await client.request(read)).text).toHaveLength(3_000_000);
  await expect(client.request({ ...read, mostBytes: 2 ** 20 })).rejects.toMatchObject({ code: 'limit' });
});

it.concurrent('takes a compressed answer that is cut short for a failure', async (test) => {
  const body = gzipSync('{"items":[]}').subarray(0, -6);
  const client = await clientOf((response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(body), test);
  await expect(client.request(read)).rejects.toMatchObject({ code: 'unreachable' });
});
