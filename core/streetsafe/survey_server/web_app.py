"""The survey's Starlette app: routes and rate limits. Photos are inlined in JSON, so no URL maps to a study file."""

import asyncio
import base64
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Literal

from jinja2 import Environment, PackageLoader
from limits import RateLimitItem, parse
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from streetsafe import i18n
from streetsafe.errors import InputError
from streetsafe.i18n import tr
from streetsafe.survey.vote_tables import TRAIT_LABELS, VOTER_TRAITS
from streetsafe.workflows.survey import consent
from streetsafe.workflows.survey.voting import SurveySession, hash_voter_token

MAX_BODY_BYTES = 1024
REFRESH_INTERVAL_SECONDS = 5
# A school or a mobile network may share one IP address, so the strict limit is per voter.
JOIN_LIMIT_PER_IP = parse("1000/hour")
REQUEST_LIMIT_PER_IP = parse("20000/minute")
REQUEST_LIMIT_PER_VOTER = parse("40/10 seconds")
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_TEMPLATES = Environment(loader=PackageLoader("streetsafe.survey_server", "static"), autoescape=True)


class JoinRequest(BaseModel):
    """The body of /join: a voter's optional demographic traits."""

    gender: str | None = None
    age: str | None = None
    residence: str | None = None


class AnswerRequest(BaseModel):
    """A voter's answer to the pair identified by `offer`. An empty `offer` only requests the current pair."""

    token: str
    offer: str = ""
    winner: Literal["left", "right", "equal", "skip"] = "skip"


def _encode_data_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


class SurveyHandlers:
    """The request handlers of the survey app."""

    def __init__(self, poll: SurveySession) -> None:
        self.poll = poll
        # Voters' IP addresses are counted in memory only, and are never persisted.
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        # SQLite allows one writer at a time. A single-thread executor is FIFO, unlike SQLite's own locking.
        self._writer = ThreadPoolExecutor(1)

    async def _run_on_writer_thread[T](self, function: Callable[..., T], *arguments: object) -> T:
        """Return `function(*arguments)`, run on the writer thread. An `InputError` becomes HTTP 503."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self._writer, function, *arguments)
        except InputError as error:
            raise HTTPException(503) from error

    def _enforce_rate_limit(self, rate: RateLimitItem, key: str) -> None:
        """Count one request for `key`, and raise HTTP 429 if it exceeds `rate`."""
        if not self._limiter.hit(rate, key):
            raise HTTPException(429)

    async def _parse_request_body[Body: BaseModel](
        self, request: Request, body_type: type[Body], rate: RateLimitItem = REQUEST_LIMIT_PER_IP
    ) -> Body:
        """Return the JSON body as a `body_type`, after checking the rate limit, content type and size."""
        self._enforce_rate_limit(rate, request.client.host if request.client else "")
        # CSRF protection: a cross-origin JSON request needs CORS permission, which this app never grants.
        if not request.headers.get("content-type", "").startswith("application/json"):
            raise HTTPException(415)
        body = b""
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise HTTPException(413)
            return body_type.model_validate_json(body)
        except (ValidationError, ClientDisconnect) as error:
            raise HTTPException(400) from error

    def render_page(self, request: Request) -> Response:
        """Return the survey's HTML page in the voter's language."""
        language_code = i18n.negotiate_language(
            request.query_params.get("lang") or request.headers.get("accept-language")
        )
        i18n.current_language.set(language_code)
        consent_texts = consent.get_voter_consent_texts(self.poll.study, language_code)
        template_context = {
            "tr": tr,
            "language": language_code,
            "consent": consent_texts,
            "traits": VOTER_TRAITS,
            "titles": TRAIT_LABELS,
        }
        template_context["after_dark"] = self.poll.study.settings.after_dark
        return HTMLResponse(_TEMPLATES.get_template("survey.html").render(template_context), headers=SECURITY_HEADERS)

    async def handle_join(self, request: Request) -> Response:
        """Register a new voter, and return JSON with the `token` that identifies them."""
        traits = await self._parse_request_body(request, JoinRequest, JOIN_LIMIT_PER_IP)
        return JSONResponse(
            {"token": await self._run_on_writer_thread(self.poll.register_voter, traits.model_dump())},
            headers=SECURITY_HEADERS,
        )

    async def handle_answer(self, request: Request) -> Response:
        """Record an answer, and return JSON with the next pair, the voter's number of votes and their code."""
        answer = await self._parse_request_body(request, AnswerRequest)
        code = hash_voter_token(answer.token)
        self._enforce_rate_limit(REQUEST_LIMIT_PER_VOTER, code)
        next_pair = await self._run_on_writer_thread(
            self.poll.submit_answer, answer.token, (answer.offer, answer.winner)
        )
        if next_pair is None:
            raise HTTPException(401)
        pair = {
            "offer": next_pair.offer_id,
            "left": _encode_data_url(next_pair.left_jpeg),
            "right": _encode_data_url(next_pair.right_jpeg),
        }
        return JSONResponse({**pair, "votes": next_pair.vote_count, "code": code}, headers=SECURITY_HEADERS)

    async def handle_erase(self, request: Request) -> Response:
        """Delete a voter and their votes, and return empty JSON. An unknown voter gets HTTP 401."""
        answer = await self._parse_request_body(request, AnswerRequest, JOIN_LIMIT_PER_IP)
        if not await self._run_on_writer_thread(self.poll.erase_voter, answer.token):
            raise HTTPException(401)
        return JSONResponse({}, headers=SECURITY_HEADERS)

    async def _refresh_periodically(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_INTERVAL_SECONDS)
            with suppress(InputError):
                await asyncio.to_thread(self.poll.refresh_state)

    @asynccontextmanager
    async def lifespan(self, _app: Starlette) -> AsyncIterator[None]:
        """Keep a database connection open and refresh the poll periodically while the app runs."""
        with self.poll.study.keep_connection_open():
            refresh_task = asyncio.create_task(self._refresh_periodically())
            yield
            refresh_task.cancel()


def create_app(poll: SurveySession) -> Starlette:
    """Return the app that serves the page, its script and style sheet, and the three JSON endpoints."""
    handlers = SurveyHandlers(poll)
    static_directory = Path(__file__).with_name("static")

    def create_static_route(name: str, media_type: str) -> Route:
        return Route(
            f"/{name}",
            lambda _request: FileResponse(static_directory / name, media_type=media_type, headers=SECURITY_HEADERS),
        )

    post_endpoints = {"/join": handlers.handle_join, "/answer": handlers.handle_answer, "/erase": handlers.handle_erase}
    routes = [
        Route("/", handlers.render_page),
        create_static_route("survey.js", "text/javascript"),
        create_static_route("survey.css", "text/css"),
    ]
    routes += [Route(path, endpoint, methods=["POST"]) for path, endpoint in post_endpoints.items()]
    return Starlette(routes=routes, lifespan=handlers.lifespan)
