"""Each view is something that a deployment shows of its records, as plain data.

The release is asked for every view when its snapshot is made, and the tests ask again.
"""

import csv
import hashlib
import io
import re
import zipfile
from urllib.parse import parse_qs, urlsplit

from tests.upgrade.browser import links, text_areas


def pages_that_open(deployment):
    """This follows every link. Of the links that only filter a page, it follows one of a kind."""
    waiting = ["/"]
    for run in _runs(deployment):
        waiting += [run, f"{run}/compare", f"{run}/review", f"{run}/tasks/0"]
    tried, opened = set(), []
    while waiting:
        address = waiting.pop()
        if (kind := _kind_of(address)) in tried or address.startswith("/static/"):
            continue
        tried.add(kind)
        response = deployment.browser.get(address)
        assert not response.is_server_error, address
        if response.is_success and not response.history:
            opened.append(address)
            waiting += links(address, response.text) if "<html" in response.text else []
    return sorted(opened)


def details(deployment):
    batches = {f"/batches/{run['batch']}" for run in deployment.listed("/runs") if run["batch"]}
    paths = [*_runs(deployment), *sorted(batches)]
    return {path: _with_relative_url(deployment.get(path)) for path in paths}


def reports(deployment):
    """A run's page exports its report even while the run is stopped."""
    exports = (f"{run}/report.json" for run in _runs(deployment))
    return {path: deployment.browser.get(path).raise_for_status().json() for path in exports}


def spreadsheets(deployment):
    responses = {run: deployment.browser.get(f"{run}/pairs.csv") for run in _runs(deployment)}
    return {
        run: list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
        for run, response in responses.items()
        if response.is_success
    }


def lists(deployment):
    paths = ["/runs", "/skills", "/portfolio", "/alerts"]
    return {path: list(map(_with_relative_url, deployment.listed(path))) for path in paths}


def versions(deployment):
    return {
        _label(skill["name"], skill["project"]): deployment.get(
            f"/skills/{skill['name']}/versions", project=skill["project"]
        )["items"]
        for skill in deployment.listed("/skills")
    }


def watches(deployment):
    responses = {name: deployment.api.get(f"/skills/{name}/watch") for name in _skills(deployment)}
    return {name: response.json() for name, response in responses.items() if response.is_success}


def downloads(deployment):
    """This gives the digest of each file in each version of a skill or a suite."""
    found = {}
    for page in version_pages(deployment):
        content = deployment.browser.get(f"{page}/download").raise_for_status().content
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            found[page] = [
                [name, hashlib.sha256(archive.read(name)).hexdigest()]
                for name in sorted(archive.namelist())
            ]
    return found


def histories(deployment):
    measured = [(e["skill"], e["project"]) for e in deployment.listed("/portfolio") if e["verdict"]]
    return {
        _label(skill, project): deployment.json(f"history {skill} --project {project}")
        for skill, project in measured
    }


def portfolio(deployment):
    return deployment.json("portfolio")


def rules(deployment):
    """This gives what stands in the fields of the Rules page. A database may reorder lines."""
    page = deployment.browser.open("/team/policy")
    lines = [line for text in text_areas(page) for line in text.splitlines()]
    values = re.findall(r'<input type="(?:number|text)"[^>]* value="([^"]*)"', page)
    return sorted([*lines, *values])


def spend(deployment):
    return sorted(set(re.findall(r"\$[\d,]+\.?\d*", deployment.browser.open("/team/spend"))))


def version_pages(deployment):
    browser, pattern = deployment.browser, r"/skills/\d+/versions/\d+|/suites/\d+"
    skills = browser.addresses_on("/", r"/skills/\d+")
    return sorted({page for skill in skills for page in browser.addresses_on(skill, pattern)})


def _runs(deployment):
    return [f"/runs/{run['id']}" for run in deployment.listed("/runs")]


def _skills(deployment):
    return [skill["name"] for skill in deployment.listed("/skills")]


def _label(skill, project):
    return skill if project == "default" else f"{project}/{skill}"


def _kind_of(address):
    parts = urlsplit(address)
    if not parts.query:
        return address
    return re.sub(r"/[0-9a-f]+\b", "/*", parts.path), *sorted(parse_qs(parts.query))


def _with_relative_url(entry):
    """The server's port differs from one start to the next."""
    return entry | {"url": urlsplit(entry["url"]).path} if "url" in entry else entry


VIEWS = {
    view.__name__: view
    for view in (
        *(pages_that_open, details, reports, spreadsheets, lists, versions, watches),
        *(downloads, histories, portfolio, rules, spend),
    )
}
