# This measures pull requests from forks, once a maintainer approves. Read "Forks" in docs/ci.md,
# copy it to .github/workflows/skilleval-forks.yml, and replace OWNER and the skills' folder.
name: skilleval for forks

on: pull_request_target

permissions:
  contents: read
  pull-requests: write

jobs:
  evaluate-fork:
    if: github.event.pull_request.head.repo.full_name != github.repository
    # Give this environment required reviewers. Each push then waits for one of them.
    environment: skilleval-forks
    runs-on: ubuntu-latest
    # Add no step that runs, builds or installs anything from the checkout: it would get the key.
    steps:
      - uses: actions/checkout@v7
        with:
          # This is the commit that was approved, whatever has been pushed since.
          ref: ${{ github.event.pull_request.head.sha }}
          allow-unsafe-pr-checkout: true
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/skilleval@main
        with:
          skill-path: skills
          gate: block-harm
          strict: true
          max-cost: 10
          anthropic-api-key: ${{ secrets.SKILLEVAL_FORKS_KEY }}
