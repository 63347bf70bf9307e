// For make lint. tsc checks the types, and with them that every name is defined.
export default [
  { ignores: ["obj/"] },
  {
    files: ["**/*.js", "**/*.cjs"],
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 140 }],
      "no-dupe-keys": "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-redeclare": "error",
      "no-self-compare": "error",
      "no-unreachable": "error",
      "no-unused-vars": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
