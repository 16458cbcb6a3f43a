import js from "@eslint/js";
import globals from "globals";

// The tests hand functions to the page, so they have a browser's globals too.
export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
];
