"""The experiment behind each row of the evaluation tables, and the tables built from their results."""

from dataclasses import asdict

import pandas as pd

from streetsafe.evaluation import methods
from streetsafe.evaluation.experiments import (
    EXPERT_REWARD_DESCRIPTION,
    RECOVERED_REWARD_DESCRIPTION,
    ExperimentRunner,
    ExperimentSpec,
)
from streetsafe.evaluation.result_tables import TABLE_DEFINITIONS, EvaluationResult, build_numeric_table
from streetsafe.i18n import gettext_noop
from streetsafe.vision.variables import VARIABLES


def build_result_tables(findings: EvaluationResult) -> dict[str, pd.DataFrame]:
    """Return the tables and curves of `findings` as numeric DataFrames, keyed by output file stem."""
    table_by_name = {name: build_numeric_table(findings, name) for name in TABLE_DEFINITIONS}
    curves = {"figure5a": findings.expert_reward, "learning-curve": findings.learning_curve}
    for name, points in curves.items():
        table_by_name[name] = pd.DataFrame(
            [{"series": point.series, "x": point.x, **asdict(point.y)} for point in points]
        )
    return table_by_name


_STATE_METHOD_DESCRIPTION = gettext_noop("MEDIRL on the B-VCB state")


def build_table_entries(
    experiments: ExperimentRunner,
    model_entries: list[ExperimentSpec],
    probe_entries: list[ExperimentSpec],
    expert_description: str,
) -> dict[str, list[ExperimentSpec]]:
    """Return the entries by table name. The first entry of each table is the reference for comparisons."""
    names = experiments.recipe.variables
    variables = experiments.examples.feature_set.variables[names]
    fit_paper_reward = experiments.make_reward_fitter(kind="paper")
    d3qn = ExperimentSpec(
        "d3qn",
        gettext_noop("Ours: paper (IRL + D3QN)"),
        _STATE_METHOD_DESCRIPTION,
        experiments.make_agent_method("d3qn", fit_paper_reward, curve_name=RECOVERED_REWARD_DESCRIPTION),
    )
    description = gettext_noop("Always the action with the higher recovered reward")
    optimal_entry = ExperimentSpec(
        "best", gettext_noop("IRL + best possible policy"), description, methods.make_greedy_method(fit_paper_reward)
    )
    majority = ExperimentSpec(
        "majority",
        gettext_noop("Majority class"),
        gettext_noop("Always the commoner label"),
        methods.predict_majority_class,
        False,
    )
    continuous_description = gettext_noop("On the unrounded variables")
    expert_method = experiments.make_agent_method(
        "d3qn", lambda _train, _seed: experiments.expert, curve_name=EXPERT_REWARD_DESCRIPTION
    )
    ablations = {name: [other for other in names if other != name] for name in names}
    return {
        "table2": [
            *model_entries,
            d3qn,
            ExperimentSpec("svm", "SVM", continuous_description, methods.make_svm_method(variables), uses_seed=False),
            ExperimentSpec(
                "fcn",
                gettext_noop("Fully connected network"),
                continuous_description,
                methods.make_mlp_method(variables),
            ),
            *probe_entries,
            majority,
        ],
        "table3": [
            d3qn,
            ExperimentSpec(
                "ppo", "IRL + PPO", _STATE_METHOD_DESCRIPTION, experiments.make_agent_method("ppo", fit_paper_reward)
            ),
            ExperimentSpec(
                "sac", "IRL + SAC", _STATE_METHOD_DESCRIPTION, experiments.make_agent_method("sac", fit_paper_reward)
            ),
            ExperimentSpec("expert", gettext_noop("Expert reward + D3QN"), expert_description, expert_method),
            optimal_entry,
            majority,
        ],
        "table4": [
            optimal_entry,
            *(
                ExperimentSpec(
                    name,
                    VARIABLES[name].title,
                    gettext_noop("Retrained without this variable; best possible policy"),
                    methods.make_greedy_method(
                        experiments.make_reward_fitter(kind="paper", variables=remaining_variables)
                    ),
                )
                for name, remaining_variables in ablations.items()
                if remaining_variables
            ),
            majority,
        ],
    }
