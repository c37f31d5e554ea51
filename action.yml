name: skilleval
description: Measure whether an Agent Skill helps, and gate the merge on it.

inputs:
  skill-path:
    description: "A skill (a folder, a SKILL.md or a zip), a folder of skills, CLAUDE.md or AGENTS.md."
    required: true
  tasks:
    description: "The suite. By default the skill's own."
  task:
    description: "Runs only the tasks whose ids match this glob."
  tag:
    description: "Runs only the tasks with this tag."
  gate:
    description: >-
      block-harm (recommended for pull requests), prove-safe or prove-help. On a pull request, a
      folder of skills gets block-harm by default.
  whole:
    description: "If true, a plugin or a folder of skills is measured as one thing."
  strict:
    description: "true (recommended) also fails on a blind spot, a broken task or a proven loss of recall."
  changed-since:
    description: "Test only what changed since this ref. For a folder of skills, the pull request's base."
  max-cost:
    description: "Never spend more than this, in USD."
  fail-below:
    description: "Fail if effectiveness is below this."
  fail-if-hurt-pct:
    description: "Fail if more than this percentage of the tasks are hurt."
  model:
    description: "Who answers."
  baseline-model:
    description: "The baseline's model, to see whether a cheaper one with the skill matches it."
  max-tokens:
    description: "The longest answer, reasoning included."
  effort:
    description: "How hard the answering model reasons."
  judge-model:
    description: "Who judges."
  judge-max-tokens:
    description: "The longest judgement, reasoning included."
  judge-effort:
    description: "How hard the judge reasons."
  simulator-model:
    description: "Who plays the tasks' users and services."
  judge-provider:
    description: "gemini-flash, claude, openai, or none for assertions alone."
  runs:
    description: "Rounds of every task, or auto. With a gate, auto by default."
  runner:
    description: "chat, agent, claude-code or codex. Install a client in an earlier step."
  sandbox:
    description: "bubblewrap or container. By default one that works, as Docker does on GitHub's runners."
  allow:
    description: "Programs that the agent may run, separated by spaces. shell gives it a shell."
  allow-host:
    description: "Hosts that set-ups, tests and answers that ask may reach, separated by spaces."
  anthropic-api-key:
    description: "For a run on the runner."
  gemini-api-key:
    description: "For a run on the runner."
  openai-api-key:
    description: "For a run on the runner."
  html-report:
    description: "A file to write the report to, as one page with the answers, for an artifact."
  project:
    description: "On a server, keeps this repository's skills apart from others of the same name."
  server:
    description: "The address of a skilleval server. With it, no provider key is needed."
  token:
    description: "An editor's API token for that server."
  github-token:
    description: "For the pull-request comment. Empty turns the comment off."
    default: ${{ github.token }}

outputs:
  avg-diff:
    description: "Effectiveness. Empty unless exactly one comparison was scored."
    value: ${{ steps.evaluate.outputs.avg-diff }}
  tasks-improved:
    description: "How many tasks improved, over all skills."
    value: ${{ steps.evaluate.outputs.tasks-improved }}
  tasks-hurt:
    description: "How many tasks were hurt, over all skills."
    value: ${{ steps.evaluate.outputs.tasks-hurt }}
  confidence:
    description: "HIGH, MEDIUM, LOW, UNRATED or NONE."
    value: ${{ steps.evaluate.outputs.confidence }}
  verdict:
    description: "helps, hurts, no-effect, unproven or incomplete. Of many skills, the worst."
    value: ${{ steps.evaluate.outputs.verdict }}

runs:
  using: composite
  steps:
    # The job's own Python stays as it is. Ours then finds its shared library only where GitHub's
    # runners keep it, so the next two steps name that folder for any other runner.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/skilleval"
        "$RUNNER_TEMP/skilleval/bin/pip" install --quiet \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    # Inputs travel as variables, so none is ever read as code. -I keeps the repository's own
    # Python files from standing in for ours.
    - id: evaluate
      shell: bash
      env:
        INPUT_SKILL_PATH: ${{ inputs.skill-path }}
        INPUT_TASKS: ${{ inputs.tasks }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_TAG: ${{ inputs.tag }}
        INPUT_HTML_REPORT: ${{ inputs.html-report }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_WHOLE: ${{ inputs.whole }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CHANGED_SINCE: ${{ inputs.changed-since }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_FAIL_BELOW: ${{ inputs.fail-below }}
        INPUT_FAIL_IF_HURT_PCT: ${{ inputs.fail-if-hurt-pct }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_MAX_TOKENS: ${{ inputs.max-tokens }}
        INPUT_EFFORT: ${{ inputs.effort }}
        INPUT_JUDGE_MODEL: ${{ inputs.judge-model }}
        INPUT_BASELINE_MODEL: ${{ inputs.baseline-model }}
        INPUT_SIMULATOR_MODEL: ${{ inputs.simulator-model }}
        INPUT_JUDGE_MAX_TOKENS: ${{ inputs.judge-max-tokens }}
        INPUT_JUDGE_EFFORT: ${{ inputs.judge-effort }}
        INPUT_JUDGE_PROVIDER: ${{ inputs.judge-provider }}
        INPUT_RUNS: ${{ inputs.runs }}
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_RUNNER: ${{ inputs.runner }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_ALLOW_HOST: ${{ inputs.allow-host }}
        INPUT_ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_GEMINI_API_KEY: ${{ inputs.gemini-api-key }}
        INPUT_OPENAI_API_KEY: ${{ inputs.openai-api-key }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: |
        home=$(sed -n 's/^home = //p' "$RUNNER_TEMP/skilleval/pyvenv.cfg")
        export LD_LIBRARY_PATH="${home%/bin}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$RUNNER_TEMP/skilleval/bin/python" -I -m skilleval_web.action
