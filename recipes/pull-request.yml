# Copy to .github/workflows/, and fill in the lines marked EDIT.
name: Pull request evaluation

on:
  pull_request: # Never pull_request_target, which would hand your keys to a fork's code.

permissions:
  contents: read

concurrency:
  group: jevjudge-pull-request-${{ github.event.pull_request.number }}

defaults:
  run:
    shell: bash

jobs:
  judge:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - name: Stop if there are no keys
        id: keys
        env:
          HAS_KEYS: ${{ secrets.TYPESAFE_API_KEY != '' && secrets.OPENAI_API_KEY != '' }}
        run: |
          if [ "$HAS_KEYS" != true ]; then
            why="Forks and Dependabot get no secrets. Review the change, then push it to a branch of this repository."
            echo "**Not judged.** $why" >> "$GITHUB_STEP_SUMMARY"
            echo "::error title=Not judged::$why"
            exit 2
          fi

      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        id: python
        with:
          python-version: "3.14"
          update-environment: false # Your own steps keep their Python.

      - name: Install jevjudge
        env:
          PYTHON: ${{ steps.python.outputs.python-path }}
          JEVJUDGE_URL: https://example.com/OWNER/jevjudge.git@COMMIT # EDIT
        run: pipx install --python "$PYTHON" "git+$JEVJUDGE_URL"

      - name: Drop any ledger that the pull request brought
        run: rm -rf jevjudge-runs

      - name: Restore the ledger
        uses: actions/cache/restore@v5
        with:
          path: jevjudge-runs/ledger.sqlite*
          key: jevjudge-ledger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: jevjudge-ledger-

      - name: Answer the prompts
        timeout-minutes: 20
        run: python evals/answer.py > new.jsonl # EDIT: write rows of id, prompt and response

      - name: Compare with the baseline
        id: compare
        timeout-minutes: 30 # Less than the job's, so that the ledger is still saved.
        env:
          TYPESAFE_API_KEY: ${{ secrets.TYPESAFE_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          code=0
          jevjudge compare evals/baseline.jsonl new.jsonl \
            --cheap typesafe:jev-1.14.0 --strong openai:gpt-6-astra \
            --max-cost 10 --gate no-worse --gate-margin 0.05 --out jevjudge-report --quiet || code=$?
          echo "code=$code" >> "$GITHUB_OUTPUT"

      - name: Save the ledger
        if: always() && hashFiles('jevjudge-runs/ledger.sqlite') != ''
        uses: actions/cache/save@v5
        with:
          path: jevjudge-runs/ledger.sqlite*
          key: jevjudge-ledger-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Attach the report and the answers
        if: always() && steps.keys.outcome == 'success'
        uses: actions/upload-artifact@v6
        with:
          name: jevjudge-report-${{ github.run_attempt }}
          path: |
            jevjudge-report
            new.jsonl

      - name: Apply the gate
        id: gate
        env:
          CODE: ${{ steps.compare.outputs.code }}
        run: |
          case "$CODE" in
            0) echo "The gate passed." ;;
            1) echo "::error title=Regression::The new answers are worse. See the summary." ;;
            2) echo "::error title=Bad input or settings::Nothing was judged. See the compare step." ;;
            4) echo "::error title=Too little evidence::The gate could not be settled. See the summary." ;;
            *) echo "::error title=Incomplete::An outage or the cap stopped the run. A re-run reuses the ledger." ;;
          esac
          exit "${CODE:-3}"
