"""Planning fixtures: a study with real conditions, for tests of the problem list and the programme."""

import itertools
import shutil
from dataclasses import dataclass

import pytest

from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import models, registry
from streetsafe.storage.database import Study
from streetsafe.workflows.planning.problem_edits import update_problems
from streetsafe.workflows.planning.problem_list import build_problem_list
from streetsafe.workflows.planning.programme import build_programme
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results

_study_counter = itertools.count()


@dataclass(frozen=True)
class PlanningContext:
    study: Study
    results: StudyResults
    stretches: StretchScores

    def list_problems(self):
        return build_problem_list(self.study, self.results, self.stretches).set_index(["stretch", "condition"])

    def find_first_problem(self, condition):
        """Return the (stretch, condition) key of the first problem with `condition`."""
        return next(key for key in self.list_problems().index if key[1] == condition)

    def update_problems(self, *keys, **changes):
        update_problems(self.study, self.results, self.stretches, keys, changes)

    def confirm_all_problems(self):
        self.update_problems(*self.list_problems().index, decision="confirmed")

    def build_programme(self, budget=None):
        return build_programme(self.study, self.results, self.stretches, budget)

    def list_projects(self, budget=None):
        return self.build_programme(budget).projects.set_index(["stretch", "condition"])


def create_planning_context(study, model_name=None):
    """Return the scores and stretches of `study` under the bundled `model_name`, or under its active model."""
    results = compute_study_results(study, models.load_bundled_model(model_name) if model_name else None)
    return PlanningContext(study, results, compute_stretch_scores(study, results))


@pytest.fixture(scope="session")
def _wuhan_context():
    return create_planning_context(registry.open_study("Wuhan"))


@pytest.fixture
def planning_context(_wuhan_context):
    """A `PlanningContext` for a per-test copy of the Wuhan example."""
    name = f"Desk {next(_study_counter)}"
    shutil.copytree(_wuhan_context.study.directory, registry.get_study_directory(name))
    study = registry.open_study(name)
    with study.edit_settings() as settings:
        settings.name = name
        settings.example = None
    return PlanningContext(study, _wuhan_context.results, _wuhan_context.stretches)


def delete_example_decisions(study):
    with study.open_transaction("problems") as connection:
        connection.execute("DELETE FROM problems WHERE decision LIKE 'example%'")
