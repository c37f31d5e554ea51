// A test's Node loads this as it starts. An exit with 0 from a module that is being imported, or
// from work that such a module began, would end the test before it checks anything.
const fs = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const root = `${process.env.SKILLEVAL_WORKSPACE}/`;

function listed(name) {
  const paths = fs.readFileSync(path.join(__dirname, name), "utf8").split("\0");
  return new Set(paths.map((each) => root + each));
}

function filesOnTheStack() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: Infinity });
  const names = new Error().stack.map((frame) => frame.getFileName() || "");
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return names.map((name) => (name.startsWith("file:") ? fileURLToPath(name) : name));
}

process.on("exit", (code) => {
  const [tests, changed] = [listed("tests"), listed("changed")];
  const main = (require.main || process.mainModule || {}).filename || process.argv[1];
  // A test may start the answer's own program, which is then free to end as it likes.
  if (code !== 0 || changed.has(main)) return;
  const files = filesOnTheStack();
  const isATest = (file) => tests.has(file) || file === main || /\[(eval\d*|stdin)\]$/.test(file);
  const firstTest = files.findIndex(isATest);
  const aboveTheTest = firstTest < 0 ? files : files.slice(0, firstTest);
  const isGuarded = (file) => file.startsWith(root) && !file.includes("/node_modules/");
  const culprit = aboveTheTest.find(isGuarded);
  const isImporting = aboveTheTest.some((file) => /^(node:)?internal\/modules\//.test(file));
  if (culprit && (isImporting || (firstTest < 0 && changed.has(culprit)))) {
    const name = culprit.slice(root.length);
    fs.writeSync(2, `${name} exited as it was imported, so the tests did not run.\n`);
    process.exitCode = 1;
  }
});
