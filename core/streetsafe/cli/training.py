"""The commands that train and evaluate models."""

from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option
from typer.core import TyperCommand

from streetsafe.cli.options import StudyArgument
from streetsafe.cli.output import ProgressBar, print_warnings, write_table
from streetsafe.settings import IMAGE_BASELINES

VariablesOption = Annotated[
    str | None, Option(metavar="A,B,…", help="The variables to use. By default, the eight from the paper.")
]
BackboneOption = Annotated[
    str | None,
    Option(metavar="NAME|FOLDER", help="Read the scene with this network instead, such as facebook/dinov2-base."),
]
SeedOption = Annotated[int, Option(help="The seed for random numbers. The same seed gives the same result.")]


class EvaluateCommand(TyperCommand):
    """Makes `--image-models` variadic. Typer's options take a fixed number of values."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Expand `--image-models A B` to one flag per value, parse `args`, and return the unparsed arguments."""
        flag = "--image-models"
        expanded_args: list[str] = []
        remaining_args = list(args)
        while flag in remaining_args:
            flag_index = remaining_args.index(flag)
            values = list(takewhile(lambda argument: not argument.startswith("-"), remaining_args[flag_index + 1 :]))
            expanded_args += remaining_args[:flag_index]
            expanded_args += [f"{flag}={value}" for value in values or [""]]
            remaining_args = remaining_args[flag_index + 1 + len(values) :]
        return super().parse_args(ctx, expanded_args + remaining_args)


def _parse_variable_names(option_value: str | None) -> list[str]:
    from streetsafe.vision.variables import PAPER_VARIABLES

    return option_value.lower().replace(",", " ").split() if option_value else list(PAPER_VARIABLES)


def run_train_command(
    study: StudyArgument,
    kind: Annotated[
        Literal["detailed", "refined", "paper"] | None,
        Option(help="The type of model. By default detailed if the study uses that, and otherwise refined."),
    ] = None,
    agent: Annotated[Literal["d3qn", "sac", "ppo"], Option(help="The agent that learns the policy.")] = "d3qn",
    variables: VariablesOption = None,
    backbone: BackboneOption = None,
    seed: SeedOption = 0,
    group: Annotated[
        str | None, Option(metavar="TRAIT=VALUE", help="Use only the votes of one group, such as gender=female.")
    ] = None,
    from_scratch: Annotated[bool, Option("--from-scratch", help="Do not start from the bundled model.")] = False,
    name: Annotated[str | None, Option(help="A name for the new model.")] = None,
    no_adopt: Annotated[bool, Option("--no-adopt", help="Save the new model, but keep using the current one.")] = False,
    out: Annotated[
        Path | None, Option(metavar="FOLDER|FILE.zip", help="Also write the model to this new folder or zip file.")
    ] = None,
) -> None:
    """Train a model on a study's labels, and start using it unless it is clearly worse."""
    from streetsafe.learning.training_config import TrainingConfig
    from streetsafe.workflows.queries import get_model_directory, load_study_model
    from streetsafe.workflows.studies import locate_study
    from streetsafe.workflows.training import model_files

    target_study = locate_study(study)
    if out:
        model_files.prepare_output_path(out)
    from streetsafe.workflows.training import activation, recipes, runs

    recipe = TrainingConfig(
        _parse_variable_names(variables),
        agent=agent,
        backbone=backbone,
        from_bundled=not from_scratch,
        group=group,
        seed=seed,
    )
    with ProgressBar() as progress_bar:
        training_result = runs.train_model(
            target_study, recipes.resolve_recipe(target_study, recipe, kind), name, progress_bar
        )
        model = load_study_model(target_study, training_result.key)
        if out:
            model_files.write_model(model, out)
        should_activate = not (no_adopt or training_result.is_clearly_worse)
        if should_activate:
            activation.activate_model(target_study, model, progress_bar)
    print(training_result.build_metric_table().to_string())
    print(training_result.format_conclusion())
    print(training_result.format_test_method())
    status_text = "Now in use" if should_activate else "Saved, but not in use"
    print_warnings(
        f"{status_text}: {model.card.name}. Its folder is {get_model_directory(target_study, training_result.key)}"
    )


def run_evaluate_command(
    study: StudyArgument,
    variables: VariablesOption = None,
    backbone: BackboneOption = None,
    seed: SeedOption = 0,
    image_models: Annotated[
        list[str] | None,
        Option(
            metavar="[NAME|FOLDER]...",
            help="The image models to compare with. Give the option with no names to skip them. "
            f"By default, {' and '.join(IMAGE_BASELINES)}.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the tables and curves to this folder as CSV files.")
    ] = None,
) -> None:
    """Run the paper's experiments on a study."""
    from streetsafe.evaluation.result_tables import TABLE_DEFINITIONS, build_display_table
    from streetsafe.learning.training_config import TrainingConfig
    from streetsafe.workflows.studies import locate_study

    target_study = locate_study(study)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    from streetsafe.evaluation.table_entries import build_result_tables
    from streetsafe.workflows.training import evaluations, recipes

    recipe = recipes.resolve_recipe(
        target_study, TrainingConfig(_parse_variable_names(variables), backbone=backbone, seed=seed)
    )
    baselines = [name for name in image_models or IMAGE_BASELINES if name]
    with ProgressBar() as progress_bar:
        evaluation_result = evaluations.evaluate_study(target_study, recipe, baselines, progress=progress_bar)
    for name, (title, *_) in TABLE_DEFINITIONS.items():
        print(title, build_display_table(evaluation_result, name).to_string(index=False), "", sep="\n")
    print(
        f"{evaluation_result.tables['table2'][0].method}:",
        ", ".join(f"{name} {value:.3f}" for name, value in evaluation_result.diagnostics.figures.items()),
    )
    if out:
        for name, table in build_result_tables(evaluation_result).items():
            write_table(table, out / f"{name}.csv")
