"""A browser reads the dashboard's pages, and sends their forms."""

import re
from html import unescape
from urllib.parse import urljoin


class Browser:
    def __init__(self, client):
        self.client = client

    def get(self, address):
        return self.client.get(address)

    def open(self, address):
        return self.get(address).raise_for_status().text

    def post(self, address, **fields):
        """The form goes with the token that an earlier page has left in a cookie."""
        token = {"csrfmiddlewaretoken": self.client.cookies["csrftoken"]}
        return self.client.post(address, data=fields | token).raise_for_status()

    def sign_in(self, name, password):
        """This says whether the password was accepted."""
        self.open("/sign-in")
        return self.post("/sign-in", username=name, password=password).url.path != "/sign-in"

    def addresses_on(self, address, pattern):
        """This gives the targets of a page's links and forms that match the pattern."""
        found = re.findall(rf'(?:href|action)="({pattern})"', self.open(address))
        return list(dict.fromkeys(found))


def links(address, page):
    targets = re.findall(r'(?:href|hx-get)="([/?][^"#]*)', page)
    return [urljoin(address, unescape(target)) for target in targets]


def text_areas(page):
    """A browser drops the line break that follows the opening tag."""
    return list(map(unescape, re.findall(r"<textarea[^>]*>\n?(.*?)</textarea>", page, re.DOTALL)))


def secret_on(page):
    return unescape(re.search(r'<code class="secret">(.*?)</code>', page)[1])
