import json
from unittest import mock

import aiohttp


class MockAiohttpClientResponse:
    def __init__(self, status=200, payload=None, method="GET", url="http://localhost", reason="OK", headers=None):
        self.status, self.method, self.url, self.reason, self.headers = status, method, url, reason, headers or {}
        self._payload = payload

    def raise_for_status(self):
        if self.status >= 400:
            request = mock.Mock(real_url=self.url, method=self.method)
            raise aiohttp.ClientResponseError(request, (), status=self.status, message=self.reason)

    async def json(self, **_):
        return self._payload

    async def text(self):
        return json.dumps(self._payload)
