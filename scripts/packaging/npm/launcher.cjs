#!/usr/bin/env node
// Starts the connector from this platform's package. Standard output is the
// protocol stream, so nothing here may write to it.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`finfence-mcp: ${message}`);
  process.exit(1);
}

/** @returns {string} the path of the program */
function resolveBinary() {
  const name = `finfence-mcp-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/finfence-mcp${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(
      `the package ${name} is missing. Install again on this machine, without --omit=optional, ` +
        "or set FF_MCP_BINARY to the program from a release archive.",
    );
  }
}

const child = spawn(process.env.FF_MCP_BINARY || resolveBinary(), process.argv.slice(2), { stdio: "inherit", windowsHide: true });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
