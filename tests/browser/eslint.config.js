// Paths count from the root of the repository, where `lint` runs ESLint.

import js from "@eslint/js";
import globals from "globals";

const NO_MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Names must stay text: use dom.js." }));

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["sim/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": ["error", ...NO_MARKUP],
      // The files are joined into one module by dropping their imports.
      "no-restricted-syntax": ["error", "ImportNamespaceSpecifier", "ExportDefaultDeclaration"],
    },
  },
  { files: ["tests/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
