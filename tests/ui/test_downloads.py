"""Clicks every download button of the app in Chromium, and parses each file."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pyogrio
from playwright.sync_api import expect

import streetsafe
from streetsafe import api
from streetsafe.evaluation.result_tables import TABLE_DEFINITIONS
from streetsafe.planning.default_rules import DEFAULT_RULES
from streetsafe.storage import photos, registry, votes
from tests.support.browser import navigate_to_page, open_section, select_option, wait_for_script_run
from tests.support.documents import extract_docx_texts, extract_html_texts
from tests.support.planning import delete_example_decisions

MODULES_WITH_DOWNLOADS = {
    "created_files", "difference_panel", "download_trigger", "evaluation_panel", "model_manager", "problem_table",
    "programme_panel", "ride_panel", "rule_editor", "vote_import_export",
}  # fmt: skip
ITEM_COUNTERS = {
    ".csv": lambda path: len(pd.read_csv(path)),
    ".docx": lambda path: len(extract_docx_texts(path.read_bytes())),
    ".geojson": lambda path: len(pyogrio.read_dataframe(path)),
    ".gpkg": lambda path: len(pyogrio.read_dataframe(path, "packages")),
    ".gpx": lambda path: len(ElementTree.parse(path).findall(".//*[@lat]")),
    ".html": lambda path: len(extract_html_texts(path.read_bytes())),
    ".xlsx": lambda path: len(pd.read_excel(path, engine="calamine")),
    ".zip": lambda path: len(zipfile.ZipFile(path).namelist()),
}
"""For each suffix, a function that parses a file and counts its rows, texts, points or members."""


def download_visible_files(page, output_directory, expected_count):
    """Click the `expected_count` visible download buttons, require content in each file, and return their names."""
    buttons = page.get_by_test_id("stMain").locator("button:visible", has=page.get_by_text("download", exact=True))
    expect(buttons).to_have_count(expected_count)
    names = []
    for button in buttons.all():
        wait_for_script_run(page)
        with page.expect_download() as download:
            button.click()
        path = output_directory / download.value.suggested_filename
        download.value.save_as(path)
        assert ITEM_COUNTERS[path.suffix](path) > 0, path.name
        names.append(path.name)
    return names


def click_and_wait(page, locator):
    locator.click()
    wait_for_script_run(page)


def create_file(page, button_label, file_name, option=None):
    """Select `option` in the panel that has `button_label`, click that, and wait for the button of `file_name`."""
    button = page.get_by_role("button", name=button_label, exact=True)
    if option:
        choice = page.get_by_text(option, exact=True)
        panel = page.get_by_test_id("stVerticalBlock").filter(has=button).filter(has=choice).last
        click_and_wait(page, panel.locator(choice))
    button.click()
    expect(page.get_by_role("button", name=f"Download {file_name}")).to_be_visible()
    wait_for_script_run(page)


def adopt_example_programme():
    """Give Guanggu own prices and one confirmed problem, and adopt its programme."""
    delete_example_decisions(registry.open_study("Guanggu"))
    with registry.open_study("Guanggu").edit_settings() as settings:
        settings.rules = [replace(rule, placeholder=False) for rule in DEFAULT_RULES]
    stretch = api.read_study("Guanggu", "stretches").query("street_type != 'expressway'").iloc[0]
    api.add_problem("Guanggu", "poor_lighting", stretch["lat"], stretch["lon"], metres=100)
    api.adopt("Guanggu")


def add_example_vote():
    """Store one vote in Place Pulse, which has only labels."""
    study = registry.open_study("Place Pulse")
    left, right = photos.read_photo_table(study)["name"].iloc[:2]
    vote = {"id": "1", "left": left, "right": right, "winner": "left", "voter": "a", "left_out": False}
    votes.add_votes(study, pd.DataFrame([vote | dict.fromkeys(["gender", "age", "residence", "seconds"])]))


def test_download_test_covers_every_module_with_download():
    package_directory = Path(streetsafe.__file__).parent
    paths = [*package_directory.glob("ui/**/*.py"), *package_directory.parents[1].glob("pages/**/*.py")]
    pattern = re.compile(r"(download_button|start_download)\(")
    assert {path.stem for path in paths if pattern.search(path.read_text("utf-8"))} == MODULES_WITH_DOWNLOADS


def test_every_download_button_gives_readable_file(dashboard_factory, page, tmp_path):
    page.goto(dashboard_factory())
    expect(page.get_by_role("heading", name="Guanggu")).to_be_visible()
    adopt_example_programme()
    navigate_to_page(page, "Study")
    open_section(page, "Where to ride")
    download_visible_files(page, tmp_path, 1)
    steps = [
        ("Audit", "Problem list", 1),
        ("Audit", "Stretches", 1),
        ("Audit", "Check on site", 3),
        ("Programme", "Rules", 2),
    ]
    for title, tab, expected_count in steps:
        navigate_to_page(page, title, tab)
        download_visible_files(page, tmp_path, expected_count)

    navigate_to_page(page, "Report")
    page.get_by_role("spinbutton", name="Maximum number of photos").fill("2")
    click_and_wait(page, page.get_by_role("heading", name="Map to share"))
    report_files = [
        ("Create the report", "Guanggu-report-public-en.docx"),
        ("Create the report", "Guanggu-report-public-en.html", "Web page"),
        ("Create the report", "Guanggu-ledger-public-en.xlsx", "Ledger (Excel)"),
        ("Create the map", "Guanggu-map-public-en.html"),
        ("List the spots to photograph (GPX)", "Guanggu-spots-en.gpx"),
        ("Create the progress report", "Guanggu-progress-en.docx"),
        ("Create the file", "Guanggu-EPSG4526.gpkg", "CGCS2000 (Gauss-Krüger)"),
        ("Create the file", "Guanggu-EPSG4526.xlsx", "Excel"),
        ("Create the file", "Guanggu-photos-EPSG4526.geojson", "GeoJSON"),
        ("Create the file", "Guanggu-photos-EPSG4526.csv", "CSV"),
    ]
    for arguments in report_files:
        create_file(page, *arguments)
    assert download_visible_files(page, tmp_path, len(report_files)) == [name for _, name, *_ in report_files]

    navigate_to_page(page, "Rewards")
    click_and_wait(page, page.get_by_test_id("stMain").get_by_text("Photos on which they disagree", exact=True).first)
    download_visible_files(page, tmp_path, 1)
    navigate_to_page(page, "Train")
    download_visible_files(page, tmp_path, 1)
    add_example_vote()
    select_option(page, "Study", "Place Pulse")
    navigate_to_page(page, "Residents")
    open_section(page, "Import and export")
    download_visible_files(page, tmp_path, 2)
    navigate_to_page(page, "Train", "Evaluation")
    download_visible_files(page, tmp_path, len(TABLE_DEFINITIONS))
