"""The fixed limits of a command and its workspace. docs/agents.md states the same figures."""

from evals.formats.limits import MB

# These hold for a command together with everything that it starts.
MEMORY_BYTES = 2048 * MB
PROCESSES = 256
FILE_BYTES = 100 * MB
SCRATCH_BYTES = 256 * MB
OUTPUT_BYTES = 8 * MB
# A client prints an event for all that it reads, images too.
EVENT_BYTES = 64 * MB

WORKSPACE_BYTES = 16 * 1024 * MB
WORKSPACE_ENTRIES = 500_000
PATH_BYTES = 800

# Root is exempt from the process limit and owns the devices, so its commands run under an id
# that distributions reserve and give to nobody.
STAND_IN_FOR_ROOT = 65533
