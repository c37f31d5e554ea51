# Copy to .github/workflows/skilleval.yml, and replace OWNER and the skill's path.
name: skilleval

on:
  pull_request:
    paths: ["skills/my-skill/**"]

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
          skill-path: skills/my-skill
          runs: 3
          fail-below: 0
          server: ${{ vars.SKILLEVAL_SERVER }}
          token: ${{ secrets.SKILLEVAL_TOKEN }}
          # Or, in place of a server and its token:
          # anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        env:
          VERDICT: ${{ steps.skilleval.outputs.verdict }}
        run: echo "The verdict is $VERDICT"
