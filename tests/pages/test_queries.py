from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import planted
from tests.support.crowding import addresses, crowd
from tests.support.runs import evaluate


def queries_of(client, address):
    assert client.get(address).status_code == 200, address  # and the plans are cached
    with CaptureQueriesContext(connection) as queries:
        client.get(address)
    return len(queries)


def test_no_page_makes_more_queries_as_the_records_grow(member):
    small, large = (
        evaluate(planted.comparison(tasks), runs=n).run for tasks, n in ((2, 1), (7, 2))
    )
    before, after = (
        {name: queries_of(member, address) for name, address in addresses(crowd(*size)).items()}
        for size in ((small, 1, 2), (large, 5, 12))
    )
    assert after == before


def test_a_runs_page_loads_no_answer_until_it_is_opened(member):
    run = evaluate(planted.comparison(30)).run
    with CaptureQueriesContext(connection) as queries:
        page = member.get(f"/runs/{run.id}").text
    assert "An answer of" not in page
    assert not [q["sql"] for q in queries if '"result"' in q["sql"] or '"reply"' in q["sql"]]
    assert "An answer of QUALITY 2" in member.get(f"/runs/{run.id}/tasks/29").text
