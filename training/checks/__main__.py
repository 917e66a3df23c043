"""Train and evaluate the photo quality detectors, and write their detection rates to the docs.

PHOTOS is the output directory of `training.sources`. WORK caches the segmenter's output for each example.
"""

import argparse
from pathlib import Path

from training import doc_metrics
from training.checks import detection_rates
from training.checks.fitting import train_detectors


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.checks", description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--measure-only", action="store_true", help="keep the bundled detectors")
    args = parser.parse_args()
    if not args.measure_only:
        train_detectors(args.photos, args.work)
    counts, doc_values = detection_rates.compute_detection_rates(args.photos)
    doc_values["checks"] = doc_metrics.format_markdown_table(counts, ",", "Kind of photo")
    doc_metrics.update_docs(doc_values)


if __name__ == "__main__":
    main()
