"""A town of separate 180 m streets whose programme lights the first few, and which is photographed again."""

from datetime import date

import numpy as np

from streetsafe.planning.rules import MeasureRule
from streetsafe.workflows.planning.adoption import adopt_programme
from streetsafe.workflows.planning.problem_edits import add_problem
from streetsafe.workflows.planning.rules import save_rules
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from tests.support.planning import PlanningContext
from tests.support.synthetic_photos import populate_study
from tests.support.synthetic_streets import build_results_with_scores, create_line, create_locations, store_roads

STREET_COUNT = 16
TREATED_COUNT = 5
OFFSETS_METRES = np.array([30, 90, 150])
PHOTO_STREETS = np.arange(STREET_COUNT).repeat(len(OFFSETS_METRES))
"""The street index of each photo of one visit."""
BASELINE_SCORES = 0.3 + 0.02 * (PHOTO_STREETS * 7 % STREET_COUNT)
ADOPTED = date(2024, 6, 1)


def get_street_vertex(street):
    return tuple(create_locations([90], 300 * street).iloc[0])


def photograph_town(study, taken, seed):
    """Add one visit's photos. `taken` is one date, or one per photo."""
    locations = create_locations(np.tile(OFFSETS_METRES, STREET_COUNT) + seed, 300 * PHOTO_STREETS + 3)
    populate_study(study, len(locations), seed, labels=None, locations=locations.assign(heading=90.0, taken=taken))


def load_context(study, scores):
    results = build_results_with_scores(study, scores)
    return PlanningContext(study, results, compute_stretch_scores(study, results))


def plan_town(study, treated_count=TREATED_COUNT):
    """Return a context with a confirmed and priced programme: 100 m of lighting on each treated street."""
    store_roads(study, *((f"Street {n}", create_line((0, 300 * n), (180, 300 * n))) for n in range(STREET_COUNT)))
    photograph_town(study, "2024-05-01", 0)
    save_rules(study, [MeasureRule("Lamps", "poor_lighting", "each", 0.04, 5000, False)])
    context = load_context(study, BASELINE_SCORES)
    for street in range(treated_count):
        add_town_problem(context, street, note="Ask Mr Private", owner="Ms Private")
    return context


def add_town_problem(context, street, **changes):
    vertices = [get_street_vertex(street)]
    return add_problem(
        context.study, context.results, context.stretches, "poor_lighting", vertices, {"metres": 100} | changes
    )


def adopt_town(context):
    return adopt_programme(context.study, context.results, context.stretches, ADOPTED)
