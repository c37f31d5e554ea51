import shutil

import judges
from evals.kinds import stored_reports


def test_stored_reports_expire_with_any_change_to_the_code(tmp_path, monkeypatch):
    copy = shutil.copytree(judges.__path__[0], tmp_path / "judges")
    monkeypatch.setattr(judges, "__file__", str(copy / "__init__.py"))
    installed_elsewhere = stored_reports._digest_of_the_code()
    (copy / "verdicts.py").write_text("# An upgrade from git keeps the version number.")
    assert stored_reports._RELEASE == installed_elsewhere != stored_reports._digest_of_the_code()
