"""A suite is stored with the commits that its paths stood for, so it reads the same anywhere."""

from judges.tasks import CommitId, Revision
from judges.values import Text, Value

PINS_FILE = "commits.json"


class Pins(Value):
    # These are by `PATH@REF`, as the suite writes them.
    repositories: dict[Text, Revision] = {}
    # These are by their paths in the suite.
    folders: dict[Text, CommitId] = {}
