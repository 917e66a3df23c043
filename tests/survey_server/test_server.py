from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
from playwright.sync_api import expect

from streetsafe.storage import votes
from tests.support.browser import open_page
from tests.support.processes import find_free_port, run_server, wait_until


def join_survey(client, **traits):
    token = client.post("/join", json=traits).json()["token"]
    return token, client.post("/answer", json={"token": token}).json()


def test_acknowledged_votes_persist_exactly_once_after_kill(ride_study):
    acknowledged, sent_answers = [], []

    def submit_votes(url):
        with httpx.Client(base_url=url, timeout=60) as client, suppress(httpx.TransportError):
            token, pair = join_survey(client)
            for _ in range(35):
                sent_answers.append(answer := {"token": token, "offer": pair["offer"], "winner": "left"})
                pair = client.post("/answer", json=answer).json()
                acknowledged.append(answer["offer"])

    with run_server("survey", ride_study.name) as (url, process), ThreadPoolExecutor(20) as pool:
        results = pool.map(submit_votes, [url] * 20)
        wait_until(lambda: len(acknowledged) > 150)
        process.kill()
        list(results)
    assert set(acknowledged) <= set(votes.read_vote_table(ride_study)["id"])
    assert len(acknowledged) < 700
    with run_server("survey", ride_study.name) as (url, _):
        for answer in sent_answers:
            if answer["offer"] not in acknowledged:
                httpx.post(f"{url}/answer", json=answer).raise_for_status()
    assert sorted(votes.read_vote_table(ride_study)["id"]) == sorted(answer["offer"] for answer in sent_answers)


def test_mobile_voting_end_to_end(browser, ride_study):
    page = open_page(browser, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True, locale="zh-CN")
    with run_server("survey", ride_study.name) as (url, _):
        page.goto(url)
        page.get_by_label("性别").select_option("female")
        page.get_by_role("button", name="同意并开始").click()
        expect(page.locator("#count")).to_have_text("0")
        for side in ("#left", "#right"):
            expect(page.locator(side)).to_be_in_viewport(ratio=1)
            assert page.locator(side).evaluate("image => image.decode().then(() => image.naturalWidth)") == 480
        page.wait_for_timeout(500)
        page.locator("#left").evaluate("image => { image.click(); image.click(); }")
        expect(page.locator("#count")).to_have_text("1")
        image_source = page.locator("#right").get_attribute("src")
        page.reload()
        expect(page.locator("#right")).to_have_attribute("src", image_source)
        page.keyboard.press("ArrowRight")
        expect(page.locator("#count")).to_have_text("2")
        page.wait_for_timeout(500)
        page.context.set_offline(True)
        page.get_by_role("button", name="差不多").tap()
        expect(page.get_by_role("alert")).to_be_visible()
        page.context.set_offline(False)
        page.reload()
        expect(page.locator("#count")).to_have_text("3")
    assert votes.read_vote_table(ride_study)[["winner", "gender"]].to_numpy().tolist() == [
        [w, "female"] for w in ("left", "right", "equal")
    ]
    assert page.blocked == set()
    assert page.faults == []


def test_survey_command_reuses_last_port(ride_study, cli, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda _server, listeners: listeners[0].close())
    port = find_free_port()
    cli("survey", ride_study.name, "--port", port)
    assert cli("survey", ride_study.name).out == f"http://127.0.0.1:{port}/\n"
