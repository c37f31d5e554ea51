"""Names a model in a form, as a person does for one that the list lacks."""

from tests.support.runs import MODELS


def type_a_model(page, field, model):
    page.locator(f"select[name={field}]").select_option(label="Another model…")
    page.locator(f"[name={field}_typed]").fill(model)


def choose_models(page):
    for field, model in MODELS.items():
        type_a_model(page, field, model)
