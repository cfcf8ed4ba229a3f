#!/usr/bin/env node
import { runCli } from './app/cli/run-cli.js';

process.exitCode = await runCli(process.argv.slice(2), process.env);
