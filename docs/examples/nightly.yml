# Copy this to .github/workflows/ in the workspace's repository.
name: Tune

on:
  schedule:
    - cron: "0 1 * * *"
  workflow_dispatch:

# Under Settings > Actions > General, also tick
# "Allow GitHub Actions to create and approve pull requests".
permissions:
  contents: write
  pull-requests: write

concurrency:
  group: tune

jobs:
  nightly:
    # Times compare from night to night only on one machine. Give its runner the label `npu`.
    runs-on: [self-hosted, linux, "${{ vars.TUNER_RUNNER || 'npu' }}"]
    timeout-minutes: 330
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4

      # `tuner` is installed on the runner. The history must outlive the checkout.
      # Set the variables that your spaces name, such as the library's build command, here too.
      - name: Tune
        run: |
          source "${ASCEND_HOME_PATH:-/usr/local/Ascend/cann}/set_env.sh"
          tuner nightly --backend npu --time 18000 --keep 30 --json \
            --results "$HOME/tuner-results" --out "$RUNNER_TEMP/night" >"$RUNNER_TEMP/night.jsonl"

      # The steps below also run when one space could not be tuned.
      - name: Show the summary
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/night/summary.md" >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: night
          path: ${{ runner.temp }}/night

      - name: Apply this repository's patches
        if: ${{ !cancelled() }}
        run: |
          jq -r --arg top "$(pwd -P)" '.patches[] | select(.top == $top) | .file' \
            "$RUNNER_TEMP/night.jsonl" | xargs -r -d '\n' -n 1 git apply
          git add --all

      - name: Open or update the pull request
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git diff --cached --quiet && exit 0
          git switch --force-create tuner/nightly
          git -c user.name=tuner -c user.email=tuner@localhost commit -m "Tune the tiling constants"
          git push --force origin tuner/nightly
          text=(--title "Tune the tiling constants" --body-file "$RUNNER_TEMP/night/summary.md")
          gh pr create --head tuner/nightly "${text[@]}" || gh pr edit tuner/nightly "${text[@]}"
