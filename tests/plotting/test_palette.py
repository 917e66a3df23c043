from streetsafe.plotting import palette


def test_rank_tier_and_variable_colours_are_no_verdict_colours():
    tier_colours = [palette.TIER_COLOURS[tier] for tier in ("first", "next", "later")]
    assert {*tier_colours, *palette.SEQUENTIAL_COLOURS} == set(palette.RANK_COLOURS)
    assert set(palette.RANK_COLOURS).isdisjoint(palette.build_score_scale().colours)


def test_score_legend_ranges_do_not_overlap():
    assert palette.build_score_scale().labels[1:4] == [
        "Feels unsafe 0.30–0.44", "Borderline 0.45–0.54", "Feels safe 0.55–0.69",
    ]  # fmt: skip


def test_score_colour_matches_legend():
    assert (palette.get_score_colour(0.34), "Feels unsafe 0.30–0.44") in palette.build_score_scale().build_legend()
