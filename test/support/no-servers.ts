import { ChildProcess } from 'node:child_process';
import { Server, Socket } from 'node:net';

function refuse() {
  throw new Error(
    'A unit test starts no server or program, and connects to none. Name the file *.integration.test.ts.',
  );
}

Server.prototype.listen = refuse;
Socket.prototype.connect = refuse;
ChildProcess.prototype.spawn = refuse;
