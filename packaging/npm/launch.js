"use strict";
// Runs the program from the package for this platform. npm installs only that one of the optional dependencies.

const { spawnSync } = require("node:child_process");

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** @param {string[]} first What goes before the caller's arguments. */
module.exports = function launch(first) {
  const platform = `@evidence-bundle/${process.platform}-${process.arch}`;
  let program = "";
  try {
    program = require.resolve(`${platform}/evidence${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    fail(`the package ${platform} is not installed. Install evidence-bundle with its optional dependencies.`);
  }
  const { error, signal, status } = spawnSync(program, [...first, ...process.argv.slice(2)], { stdio: "inherit" });
  if (status === null) {
    fail(error ? `cannot run the program of ${platform}: ${error.code}` : `the program was stopped by ${signal}`);
  }
  process.exit(status);
};
