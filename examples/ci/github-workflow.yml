# Copy to .github/workflows/skilleval.yml, and replace OWNER and the skills' folder.
name: skilleval

# A `paths` filter would leave a required check pending for ever. Where no skill has changed, the
# job passes without calling a model.
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  evaluate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: skilleval
        uses: OWNER/skilleval@main
        with:
          # Each changed skill is compared with its version on the base branch.
          skill-path: skills
          gate: block-harm
          # This also fails on one broken task, and on a change that the run could not see.
          strict: true
          max-cost: 10
          server: ${{ vars.SKILLEVAL_SERVER }}
          token: ${{ secrets.SKILLEVAL_TOKEN }}
          # Or, in place of a server and its token:
          # anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        env:
          VERDICT: ${{ steps.skilleval.outputs.verdict }}
        run: echo "The verdict is $VERDICT"
