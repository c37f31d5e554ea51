"""The spreadsheet example's scripted model, as a service that the other containers reach."""

from http.server import ThreadingHTTPServer

from tests.support import sheets
from tests.support.fake_provider import FakeProvider, _Handler

if __name__ == "__main__":
    server = ThreadingHTTPServer(("0.0.0.0", 8000), _Handler)
    server.fake = FakeProvider()
    server.fake.respond = sheets.respond
    server.serve_forever()
