// ESLint's configuration for the scripts of the HTML pages. .ci/run has the command.
//
// A page joins its scripts into one module, so a script may use the names that the others declare.
// Each script is therefore linted as part of every page that includes it.

import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";

// npx installs these packages beside ESLint, outside the repository, where `import` would not find them.
const require = createRequire(process.argv[1]);
const js = require("@eslint/js");
const globals = require("globals");

const TEMPLATES = "experiments/reporting/html/templates";
const read = (path) => readFileSync(join(TEMPLATES, path), "utf8");
const countLines = (text) => text.split("\n").length;

/** The file names in a template's calls of `scripts(...)`, in order. */
function scriptsOf(template) {
  const calls = read(template).match(/\bscripts\([^)]*\)/g) ?? [];
  return [...calls.join().matchAll(/["'](.+?)["']/g)].map(([, name]) => `${name}.js`);
}

/** For each page, the file names of its scripts. Every page extends base.html, whose scripts come first. */
const pages = readdirSync(TEMPLATES)
  .filter((name) => name.endsWith(".html") && name !== "base.html")
  .map((template) => [...scriptsOf("base.html"), ...scriptsOf(template)]);

/** For each distinct page that includes the script: the page's joined code, and how many lines precede the script. */
function pagesWith(path) {
  const script = basename(path);
  const found = new Map();
  for (const names of pages.filter((page) => page.includes(script))) {
    const sources = names.map((name) => read(`scripts/${name}`));
    const linesBefore = sources.slice(0, names.indexOf(script)).reduce((sum, text) => sum + countLines(text), 0);
    found.set(names.join(), { code: sources.join("\n"), linesBefore });
  }
  return [...found.values()];
}

/** Keeps the messages that are about the script, and gives them the script's own line numbers. */
function messagesAbout(path, messagesByPage) {
  const length = countLines(readFileSync(path, "utf8"));
  return pagesWith(path).map(({ linesBefore }, page) =>
    messagesByPage[page]
      .map(({ ruleId, severity, message, line, column }) => ({
        ruleId,
        severity,
        message,
        line: line - linesBefore,
        column,
      }))
      .filter(({ line }) => 1 <= line && line <= length),
  );
}

const joinScripts = {
  preprocess: (_, path) => pagesWith(path).map(({ code }) => code),

  postprocess(messagesByPage, path) {
    const byPage = messagesAbout(path, messagesByPage);
    if (!byPage.length) return [{ severity: 2, message: "No page includes this script.", line: 1, column: 1 }];

    // A name is unused only if no page uses it. Any other problem counts on a single page.
    const same = (a, b) => a.ruleId === b.ruleId && a.line === b.line && a.column === b.column;
    const onEveryPage = (message) => byPage.every((messages) => messages.some((other) => same(message, other)));
    return byPage
      .flat()
      .filter((message, index, all) => all.findIndex((other) => same(message, other)) === index)
      .filter((message) => message.ruleId !== "no-unused-vars" || onEveryPage(message));
  },
};

export default [
  {
    files: [`${TEMPLATES}/scripts/*.js`],
    processor: joinScripts,
    languageOptions: { globals: { ...globals.browser, Plotly: "readonly" } },
    rules: {
      ...js.configs.recommended.rules,
      "no-shadow": "error",
      // Browsers define these globals, so no-undef would miss a forgotten local variable of the same name.
      "no-restricted-globals": ["error", "event", "length", "name", "open", "parent", "status", "top"],
    },
  },
];
