from playwright.sync_api import expect

from tests.support import clips
from tests.support.browser import click_map, navigate_to_page, upload_files, wait_for_map_render, wait_for_script_run


def test_question_blocks_import_until_clip_is_synced_by_click(page, dashboard_factory, tmp_path):
    clip = clips.write_clip(tmp_path / "a.mp4", clips.generate_frames(8))
    track = clips.write_track(tmp_path / "a.gpx", clips.generate_northward_track(60), clips.START_TIMESTAMP - 20)
    page.goto(dashboard_factory())
    navigate_to_page(page, "Study", "Add photos")
    page.get_by_label("Name of a new study").fill("Synced")
    upload_files(page, clip)
    expect(page.get_by_label("Metres between frames")).to_be_visible()
    upload_files(page, track, 1)
    expect(page.get_by_text("The end of the recording", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="Import and score")).to_be_disabled()
    page.get_by_text("Sync by clicking where one frame was taken").click()
    wait_for_map_render(page)
    wait_for_script_run(page)
    click_map(page)
    expect(page.get_by_text("Frames to take: 4.")).to_be_visible()
    page.get_by_role("button", name="Import and score").click()
    expect(page.get_by_text("Added:")).to_be_visible()
