"""The product's settings, on a throwaway database that threads can share."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("SKILLEVAL_")]:
    del os.environ[name]
os.environ["SKILLEVAL_HOME"] = tempfile.mkdtemp(prefix="skilleval-tests-")
atexit.register(shutil.rmtree, os.environ["SKILLEVAL_HOME"], ignore_errors=True)

from skilleval_web.settings import *  # noqa: E402, F403
from skilleval_web.settings import DATABASES, HOME  # noqa: E402

del os.environ["SKILLEVAL_HOME"]
# A provider that a test breaks stays broken, so only the tests of outages wait for it.
OUTAGE_SECONDS = 0
os.environ["SKILLEVAL_OUTAGE_SECONDS"] = "0"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
