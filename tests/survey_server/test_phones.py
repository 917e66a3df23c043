"""Survey client script in Chromium. Requests are routed to the in-process app unless the test stalls them."""

import json

import pytest
from playwright.sync_api import expect
from starlette.testclient import TestClient

from streetsafe.storage import registry, votes
from streetsafe.survey_server.web_app import create_app
from streetsafe.workflows.ingestion.photo_import import import_photos
from streetsafe.workflows.survey.voting import SurveySession
from tests.support.browser import open_page
from tests.support.frames import FRAME_PATHS


class MobileClient:
    def __init__(self, page):
        self.page = page
        self.is_stalled = False
        self.pending_routes = []
        page.clock.install()
        page.route(
            "**/*", lambda route: self.pending_routes.append(route) if self.is_stalled else self.forward_request(route)
        )
        page.on("dialog", lambda dialog: dialog.accept())

    def serve_study(self, study):
        self.client = TestClient(create_app(SurveySession(study)))

    def forward_request(self, route):
        request = route.request
        response = self.client.request(request.method, request.url, content=request.post_data, headers=request.headers)
        route.fulfill(status=response.status_code, headers=dict(response.headers), body=response.content)

    def open_survey(self, study):
        self.serve_study(study)
        self.page.goto("http://127.0.0.1:8600/")

    def tap_button(self, name):
        self.page.clock.fast_forward(500)
        self.page.get_by_role("button", name=name).tap()

    def join_and_vote(self):
        self.tap_button("I agree")
        self.expect_votes(0)
        self.tap_button("The first place")
        self.expect_votes(1)

    def vote_with_stalled_request(self):
        self.is_stalled = True
        self.tap_button("The first place")
        self.page.clock.fast_forward(1500)
        self.expect_notice("Waiting for the network")
        while not self.pending_routes:
            self.page.wait_for_timeout(20)
        self.is_stalled = False

    def expect_votes(self, count):
        expect(self.page.locator("#count")).to_have_text(str(count))

    def expect_notice(self, text):
        expect(self.page.get_by_text(text)).to_be_visible()


def import_sample_photos(study):
    for path in FRAME_PATHS[:3]:
        import_photos(study, path)
    return study


@pytest.fixture
def second_study(study):
    return import_sample_photos(registry.open_study(f"Beside {study.name}", create=True))


@pytest.fixture
def phone(browser, study):
    page = open_page(browser, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    phone = MobileClient(page)
    phone.open_survey(import_sample_photos(study))
    yield phone
    page.context.close()
    assert page.faults == []


def test_second_survey_at_same_origin_keeps_first_erasable(phone, study, second_study):
    phone.join_and_vote()
    phone.open_survey(second_study)
    phone.join_and_vote()
    phone.open_survey(study)
    phone.tap_button("Finish")
    phone.tap_button("Erase my answers")
    phone.expect_notice("Your answers have been erased")
    assert votes.read_vote_table(study).empty
    phone.open_survey(second_study)
    phone.expect_votes(1)


def test_erase_against_other_survey_shows_notice_and_keeps_token(phone, study, second_study):
    phone.join_and_vote()
    phone.tap_button("Finish")
    phone.serve_study(second_study)
    phone.tap_button("Erase my answers")
    phone.expect_notice("This survey has no answers from you")
    phone.open_survey(study)
    phone.expect_votes(1)


def test_local_storage_from_0_5_0_supports_resend_and_erase(phone, study, second_study):
    token = phone.client.post("/join", json={}).json()["token"]
    offer = phone.client.post("/answer", json={"token": token}).json()["offer"]
    legacy_storage = {"token": token, "unsent": json.dumps({"offer": offer, "winner": "left"})}
    phone.page.evaluate("entries => { Object.assign(localStorage, entries); }", legacy_storage)
    phone.open_survey(second_study)
    phone.join_and_vote()
    phone.open_survey(study)
    phone.expect_votes(1)
    phone.tap_button("Finish")
    phone.tap_button("Erase my answers")
    phone.expect_notice("Your answers have been erased")
    assert votes.read_vote_table(study).empty


def test_stalled_request_does_not_block_input_and_counts_once(phone, study):
    phone.join_and_vote()
    phone.vote_with_stalled_request()
    phone.tap_button("The first place")
    phone.expect_votes(2)
    phone.forward_request(phone.pending_routes.pop())
    expect(phone.page.locator("#waiting")).to_be_hidden()
    assert len(votes.read_vote_table(study)) == 2


def test_timed_out_request_can_be_retried(phone):
    phone.join_and_vote()
    phone.vote_with_stalled_request()
    phone.page.clock.fast_forward(15_000)
    phone.tap_button("Try again")
    phone.expect_votes(2)


def test_finish_during_pending_request_keeps_finished_state(phone):
    phone.join_and_vote()
    phone.vote_with_stalled_request()
    phone.tap_button("Finish")
    phone.forward_request(phone.pending_routes.pop())
    phone.expect_votes(2)
    expect(phone.page.get_by_text("Thank you")).to_be_visible()
