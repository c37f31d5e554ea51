"""The limits on input. docs/files.md states the same figures."""

MB = 1024 * 1024

# This limits one file, whether uploaded, zipped or on disk. An uploaded zip is one file.
MAX_UPLOAD_BYTES = 50 * MB
MAX_UNPACKED_BYTES = 200 * MB
MAX_FILES = 2_000
# This limits the entries looked at to find those files, including folders, .git and litter.
MAX_ENTRIES = 50_000
MAX_PATH_CHARS = 500

MAX_SKILL_MD_BYTES = 1 * MB
MAX_FRONTMATTER_CHARS = 65_536
MAX_SKILLS = 1_000
MAX_TASKS = 2_000
MAX_NAME_CHARS = 200
MAX_VERIFY_SECONDS = 1_800
MAX_USER_TURNS = 50
# These limit the total over all of a suite's tasks.
MAX_STARTING_FILES = 50_000
MAX_PATTERNS_SIZE = 500_000
MAX_MOCKS_CHARS = 20_000_000
# This limits another tool's suite, measured as the tasks.yaml that it becomes.
MAX_REWRITTEN_CHARS = 4_000_000

# These limit one YAML or JSON file, measured with its aliases written out.
MAX_DOCUMENT_BYTES = 20 * MB
MAX_VALUES = 250_000
MAX_DEPTH = 32
MAX_UNKNOWN_KEYS = 1_000

# A transcript is read line by line, and one line may hold several images.
MAX_TRANSCRIPT_LINE_BYTES = 50 * MB

MAX_FINDINGS = 100
