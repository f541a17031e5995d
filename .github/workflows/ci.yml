name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      # The smoke sweep appends its summary to the job's page.
      - name: Lint, smoke sweep and tests
        run: .ci/run
      - name: Publish the smoke sweep's report
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: smoke-report
          path: outputs/smoke
