"""What the report routes of jobs and comparisons share."""

from typing import Annotated, NamedTuple

from fastapi import Depends, Request, Response

from swarmsift.reports.commands import ServiceAddress

from .responses import disposition, html_response


class Reader(NamedTuple):
    address: ServiceAddress  # as they reached the service
    wants_a_page: bool  # in any state. Others get a 409 until there is a result


class Report(NamedTuple):
    html: str
    file_name: str

    def response(self) -> Response:
        response = html_response(self.html)
        response.headers.update(disposition(self.file_name, "inline") | {"Vary": "Accept"})
        return response


async def _reader(request: Request) -> Reader:
    settings = request.app.state.service.settings
    url = str(settings.public_url or request.base_url).rstrip("/")
    return Reader(ServiceAddress(url, bool(settings.api_keys)), "text/html" in request.headers.get("accept", ""))


ReportReader = Annotated[Reader, Depends(_reader)]
