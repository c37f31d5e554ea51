"""Forms as a browser would send them."""

from html.parser import HTMLParser


def fields_on(response):
    """What stands in a page's inputs, lists and text areas."""
    reader = _Fields()
    reader.feed(response.text)
    return reader.found


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found, self.area, self.list = {}, None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "input" and "name" not in given:
            return
        if tag == "textarea":
            self.area = given["name"]
        elif tag == "select":
            self.list = given["name"]
        elif tag == "option" and ("selected" in given or self.list not in self.found):
            self.found[self.list] = given.get("value", "")
        elif tag == "input" and given["type"] != "checkbox":
            self.found[given["name"]] = given.get("value", "")
        elif tag == "input" and "checked" in given:
            self.found[given["name"]] = "on"

    def handle_data(self, data):
        if self.area:
            self.found[self.area] = data.removeprefix("\n").replace("\n", "\r\n")
            self.area = None
