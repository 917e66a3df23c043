"""Commands that run inference on a study's photos and download the pretrained networks."""

from typing import Annotated

from typer import Option

from streetsafe.cli.options import StudyArgument
from streetsafe.cli.output import ProgressBar, print_warnings


def run_analyse_command(
    study: StudyArgument,
    model: Annotated[
        str | None,
        Option(metavar="NAME|FOLDER", help="Use this model from now on: detailed, refined, paper, a folder or a file."),
    ] = None,
    segmenter: Annotated[
        str | None,
        Option(metavar="NAME|FOLDER", help='Use this SegFormer from now on. Write "bundled" to go back.'),
    ] = None,
    again: Annotated[
        bool, Option("--again", help="Update a study that uses an older bundled segmenter or model.")
    ] = False,
    inspect_all: Annotated[
        bool, Option("--inspect-all", help="Inspect every photo, not only a few of each stretch.")
    ] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Measure the photos on this Dask cluster.")] = None,
) -> None:
    """Measure, score and inspect the photos in a study."""
    from streetsafe.scoring.score_table import VARIABLES_ONLY_WARNING
    from streetsafe.scoring.study_results import NO_NIGHT_MODEL_MESSAGE
    from streetsafe.workflows.inference import analysis
    from streetsafe.workflows.results.inspection import inspect_study
    from streetsafe.workflows.results.study_scores import compute_study_results
    from streetsafe.workflows.studies import locate_study
    from streetsafe.workflows.training import model_files, upgrades

    target_study = locate_study(study)
    inference_backend = analysis.select_inference_runner(scheduler)
    if segmenter:
        analysis.set_study_segmenter(target_study, None if segmenter == "bundled" else segmenter)
    with ProgressBar() as progress_bar:
        if model:
            inference_result = upgrades.migrate_to_model(
                target_study, model_files.find_model(model), progress_bar, inference_backend
            )
        elif again:
            inference_result = upgrades.upgrade_study(target_study, progress_bar, inference_backend)
        else:
            inference_result = analysis.analyse_study(target_study, progress_bar, inference_backend)
        inspected_count = inspect_study(target_study, progress_bar, inference_backend, all_photos=inspect_all)
    print_warnings(*inference_result.notes)
    results = compute_study_results(target_study)
    print_warnings(
        *(f"{name}: {rejection_reason.message}" for name, rejection_reason in inference_result.set_aside.items())
    )
    print_warnings(*inference_result.advice)
    if results.lacks_night_model:
        print_warnings(NO_NIGHT_MODEL_MESSAGE)
    if len(results.variables_only_ids):
        print_warnings(VARIABLES_ONLY_WARNING)
    if upgrades.is_study_outdated(target_study, results):
        print_warnings(f"{upgrades.OUTDATED_STUDY_MESSAGE} Add --again to do so.")
    elif upgrades.is_using_fallback_model(target_study, results) and not inference_result.notes:
        print_warnings(f"{upgrades.USING_FALLBACK_MODEL_MESSAGE} Add --model detailed to change that.")
    verdict_counts = results.verdict_counts
    print(
        f"Measured {inference_result.measured} photos. "
        f"{len(results.scored_photos)} have a score, and {verdict_counts['unsafe']} of them feel unsafe."
    )
    print(f"{verdict_counts['borderline']} are borderline, and {verdict_counts['safe']} feel safe.")
    if inspected_count:
        print(f"Inspected {inspected_count} photos.")


def run_get_model_command(
    source: Annotated[
        str | None,
        Option("--from", metavar="ADDRESS|FOLDER", help="A mirror of Hugging Face, or a folder with the files."),
    ] = None,
    search: Annotated[bool, Option("--search", help="Get the model for searching by words (1.5 GB) instead.")] = False,
) -> None:
    """Download the detailed model's network (88 MB), or copy it from a folder."""
    from streetsafe.inference.pipeline import prepare_detailed_network
    from streetsafe.vision.network_download import DINO, SIGLIP, fetch_network, get_network_directory

    with ProgressBar() as progress_bar:
        if search:
            fetch_network(source, progress_bar, SIGLIP)
        else:
            prepare_detailed_network(source, progress_bar)
    network = SIGLIP if search else DINO
    print(f"{network.title} is ready. Its files are in {get_network_directory(network)}")
